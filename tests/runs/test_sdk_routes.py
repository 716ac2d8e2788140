"""The `/v1` routes, with the bodies that the official SDKs send."""

from tests.support.fake_model import verdict
from tests.support.samples import ASKS_A_MODEL, SAYS_YES, answers, numbered_answers

SCHEMA = {"type": "object", "properties": {"answer": {"type": "string"}}}


def test_resolving_an_unknown_project_creates_it(sdk):
    first, again = (sdk.post("/v1/projects/resolve/", {"project_name": "new/one"}) for _ in range(2))
    assert first == again
    assert sdk.get(f"/v1/projects/{first['project_id']}/datasets") == []


def test_flat_rows_come_back_nested_and_page_in_order(sdk):
    rows = [{"example_id": f"e{n}", "created_at": "2026-01-01", "name": None, "answer": str(n)} for n in range(5)]
    sdk.post("datasets", {"name": "d", "schema": SCHEMA, "examples": []})
    assert sdk.post("datasets/d/examples", {"examples": rows}) == {"version_added": 2}
    first = sdk.get("datasets/d/page?version=2&limit=3")
    rest = sdk.get(f"datasets/d/page?version=2&cursor_example_id={first['metadata']['nextCursor']['example_id']}")
    assert [each["example"]["data"] for each in first["entries"] + rest["entries"]] == [
        {"answer": str(n)} for n in range(5)
    ]
    assert not rest["metadata"]["hasMore"]


def test_a_taken_dataset_name_is_a_conflict_unless_it_is_overwritten(sdk):
    body = {"name": "d", "schema": SCHEMA, "examples": [{"answer": "a"}]}
    sdk.post("datasets", body)
    sdk.post("datasets", body, 409)
    assert sdk.post("datasets", body | {"overwrite": True})["dataset"]["current_version"] == 2
    sdk.post("datasets", body | {"name": "a/b"}, 422)


def test_a_pass_fail_judge_from_the_python_sdk_passes_on_pass(sdk, api, model):
    scale = {"scoreType": "categorical", "outputs": [{"name": "Pass"}, {"name": "Fail"}]}
    sdk.post("judges", {"judge": {"name": "j", "initialVersion": scale, "config": ASKS_A_MODEL}})
    api.post("datasets/", {"name": "d", "examples": numbered_answers(2)})
    sdk.post("test-configs", {"name": "config", "dataset_name": "d", "judges": [{"name": "j"}]})
    model.script = lambda call: verdict("Pass" if call.prompt.endswith("1") else "Fail")
    assert [each["outcome"] for each in api.attempts(api.run())] == ["passed", "failed"]


def test_an_sdk_verdict_is_stored_but_cannot_pass_a_row_that_was_not_judged(sdk, api):
    schema = SCHEMA | {"required": []}
    config = api.config([*answers("no"), {"_id": "2"}], SAYS_YES, schema=schema)
    created = sdk.post("test-runs", {"test_config_id": config["id"]})
    run = api.finish(created["test_run"])
    successes = [{"evaluation_run_id": each["run_id"], "success": True} for each in created["evaluation_runs"]]
    sdk.patch(f"test-runs/{run['id']}/success", {"successes": successes})
    assert [each["outcome"] for each in api.attempts(run)] == ["passed", "undetermined"]
    (unjudged,) = sdk.get(f"test-runs/{run['id']}/items")["results"][1]["scorers"]
    assert (unjudged["bool_value"], unjudged["success"], bool(unjudged["error"])) == (None, False, True)
