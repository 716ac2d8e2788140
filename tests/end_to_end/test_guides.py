"""The guides' shell blocks, in one shell and in the order in which they build on each other."""

import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.server import ROOT

GUIDES = ["aligning.md", "labeling.md", "ci.md"]
PREAMBLE = 'set -euo pipefail\njudgeval-ci() { python -m judgeval_site_client "$@"; }\n'


def test_the_guides_commands_work(server, api, tmp_path):
    texts = [(ROOT / "docs" / name).read_text() for name in GUIDES]
    script = "".join(block for text in texts for block in re.findall(r"```sh\n(.*?)```", text, re.S))
    environment = os.environ | {
        "JUDGEVAL_URL": server.url,
        "JUDGEVAL_API_KEY": api.key,
        "JUDGEVAL_PROJECT": "support",
        "JUDGEVAL_BRANCH": "main",
        "PYTHONPATH": str(ROOT / "client"),
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
    }

    done = subprocess.run(
        ["bash", "-c", PREAMBLE + script], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120
    )

    assert done.returncode == 0, done.stdout[-1000:] + done.stderr
    assert [(run["status"], run["counts"]["scored"]) for run in api.all("runs/?test_config=adding")] == [
        ("completed", 2),
        ("completed", 12),
        ("completed", 2),
    ]
    assert len(api.all("judges/correct/labels/?dataset=answers")) == 4


def test_the_docs_link_only_to_what_exists():
    for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]:
        for path, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            assert (target := page.parent / path if path else page).exists(), (page.name, path)
            assert not heading or f"# {heading.replace('-', ' ')}\n" in target.read_text().lower(), (page.name, heading)
