"""The project as people install it, in new environments outside the checkout."""

import subprocess

import pytest

from tests.support.sdks import UV, new_environment
from tests.support.server import ROOT, Server, wait_until

pytestmark = pytest.mark.installs


def wheel(folder):
    subprocess.run([*UV, "build", "--wheel", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda folder: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_an_installed_copy_serves_the_demo_and_leaves_another_datasets_package_alone(source, tmp_path):
    programs = new_environment(tmp_path / "env", "--no-deps", "datasets")
    (theirs,) = programs.parent.glob("lib/*/site-packages/datasets")
    before = {path: path.read_bytes() for path in theirs.rglob("*.py")}
    subprocess.run([*UV, "pip", "install", "--python", programs.parent, source(tmp_path / "dist")], check=True)
    server = Server(
        tmp_path, {"JUDGEVAL_DATA_DIR": str(tmp_path / "data"), "DATABASE_URL": ""}, [programs / "judgeval-site"]
    )

    def finished_runs():
        runs = server.json("GET", "/api/projects/default_project/runs/")["results"]
        return all(run["status"] == "completed" for run in runs) and runs

    try:
        server.start(command="demo")
        server.key = server.command("createkey", "--project", "default_project").strip()
        assert all(run["counts"]["scored"] and not run["counts"]["error"] for run in wait_until(finished_runs))
        assert [server.request("GET", path)[0] for path in ("/sign-in/", "/static/site/site.css")] == [200, 200]
    finally:
        server.stop()
    assert {path: path.read_bytes() for path in theirs.rglob("*.py")} == before
