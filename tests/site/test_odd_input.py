"""Whatever is sent is kept as text or refused with a cause. It is never a server error."""

import json
import re
import subprocess

import pytest

from tests.support.populated import populate
from tests.support.samples import SAYS_YES, span
from tests.support.sdks import installed_program

ODD = ["<script>alert(1)</script>", "=1+1", "a\0b", "\ud800", "x" * 300, "{{answer}} {% x %}", "[" * 2000]


def bodies(text, ids):
    judge, dataset = ids["judge"], ids["dataset"]
    attempt = {"example_id": "0", "output": text, "input": text, "error": text}
    return [
        (
            "datasets/",
            {"name": "new", "description": text, "examples": [{"_id": "a", text: text, "_metadata": {text: text}}]},
        ),
        (
            "judges/",
            {
                "name": "new",
                "prompt": f"{text} ?",
                "note": text,
                "focus": text,
                "few_shots": [{"text": text, "value": True}],
            },
        ),
        ("judges/", {"name": "rule", "rule": SAYS_YES["rule"] | {"expected": text, "path": text}}),
        (
            "test-configs/",
            {
                "name": "new",
                "dataset": dataset,
                "judges": [judge],
                "baseline_branch": text,
                "gate": {"must_pass": [text]},
            },
        ),
        (
            "runs/",
            {
                "test_config": ids["config"],
                "name": text,
                "tags": [text],
                "git_branch": text,
                "parameters": {text: text},
                "attempts": [attempt],
            },
        ),
        ("runs/", {"test_config": ids["config"], "where": [f"a={text}"], "evaluators": {text: {}}}),
        (
            "labeling-sessions/",
            {
                "dataset": dataset,
                "judges": [judge],
                "name": text,
                "guidelines": text,
                "people": [text],
                "group_column": text,
            },
        ),
        (f"labeling-items/{ids['item_id']}/labels/", {"judge": judge, "value": True, "note": text}),
        (
            f"judges/{judge}/labels/",
            {"dataset": dataset, "example_id": "0", "value": True, "annotator": text, "note": text},
        ),
        (f"judges/{judge}/studies/", {"dataset": dataset, "models": [text]}),
        ("traces/collect/", {"dataset": text, "filter": {"q": text, "name": text, "tag": text}, "metadata": [text]}),
        (f"traces/{ids['trace_id']}/tags/", {"tags": [text]}),
        (
            "pushes/",
            {
                "datasets": [{"name": text, "examples": [{"a": text}]}],
                "configs": [{"name": text, "dataset": dataset, "judges": [judge]}],
            },
        ),
        ("/v1/projects/support/datasets", {"name": "sdk", "examples": [{"example_id": text, "name": text, "a": text}]}),
    ]


def with_one_odd_text(plain, odd):
    """The bodies that differ from `plain` in one key."""
    return [plain | {key: odd[key]} for key in odd if odd[key] != plain[key]]


def test_odd_text_in_any_field_is_kept_or_refused_and_stays_text_on_pages(api, model, signed_in):
    ids = populate(api, "ours")
    for number, text in enumerate(ODD):
        for (path, plain), (_, odd) in zip(bodies("plain", ids), bodies(text, ids), strict=True):
            for place, body in enumerate([odd, *with_one_odd_text(plain, odd)]):
                named = {"name": f"{number} {place}"} if body.get("name") in ("new", "rule", "sdk") else {}
                response = api.send(
                    "POST", path, body | named | ({"sample": 1} if path == "runs/" and "attempts" not in body else {})
                )
                assert response.status_code < 300 or (response.status_code < 500 and response.json()["detail"]), (
                    path,
                    body,
                )
        if text != "\ud800":
            api.send_spans(
                span(
                    number + 1, name=text, input=text, output=text, error=text, span_kind=text, attributes={text: text}
                )
            )
    api.finish({"id": ids["run_id"]})
    client = signed_in("admin")
    paths = [f"{each}/" for each in ("runs", "traces", "judges", "datasets", "labeling", "configs", "settings/audit")]
    paths += [f"traces/{number + 1:032x}/" for number, text in enumerate(ODD) if text != "\ud800"]
    paths += [f"{kind}/{each['id']}/" for kind in ("runs", "datasets", "judges") for each in api.all(f"{kind}/")]
    for path in paths:
        page = client.get(f"/p/support/{path}")
        assert page.status_code == 200 and "<script>alert" not in page.text, path


def test_deep_nesting_and_a_nul_in_the_address_are_refused(api):
    assert (
        "nested"
        in api.post("datasets/", b'{"name": "d", "examples": [{"a": ' + b"[" * 5000 + b"]" * 5000 + b"}]}", 400)[
            "detail"
        ]
    )
    assert "NUL" in api.get("traces/?name=%00", 400)["detail"]


@pytest.mark.installs
def test_schemathesis_finds_no_server_error_and_no_reply_off_the_schema(server, api, tmp_path):
    ids = populate(api, "ours")
    parameters = "\n".join(
        f'"path.{name}" = {json.dumps(value if isinstance(value, int) else str(value))}' for name, value in ids.items()
    )
    (tmp_path / "schemathesis.toml").write_text(f"[parameters]\n{parameters}\n")
    options = (
        "--checks not_a_server_error,response_schema_conformance --phases fuzzing "
        "--max-examples 12 --seed 1 --exclude-method DELETE --suppress-health-check all"
    )
    command = [
        installed_program("schemathesis", "schemathesis==4.24.3", "jsonschema-rs==0.49.*"),
        "run",
        f"{server.url}/api/schema/",
        "-H",
        f"Authorization: Bearer {api.key}",
        *options.split(),
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert done.returncode == 0 and int(re.search(r"Tested: (\d+)", done.stdout)[1]) > 60, (
        done.stdout.partition("= WARNINGS")[0][-8000:] + done.stderr
    )
