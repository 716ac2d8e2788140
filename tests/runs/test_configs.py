import pytest

from tests.support.samples import SAYS_YES, answers


def test_a_judge_whose_placeholder_is_no_field_is_refused_by_name(api):
    api.post("datasets/", {"name": "replies", "examples": answers("yes")})
    api.post("judges/", {"name": "Tone", "prompt": "Is {{reply}} kind?"})
    detail = api.post("test-configs/", {"name": "nightly", "dataset": "replies", "judges": ["Tone"]}, 422)["detail"]
    assert all(part in detail for part in ["Tone", "{{reply}}", "replies"])
    assert api.all("test-configs/") == []


def test_a_config_follows_prod_unless_it_is_pinned(api):
    api.config(answers("yes"), SAYS_YES)
    pinned = {"name": "pinned", "dataset": "config", "judges": [{"name": "config 1", "version": "0.0"}]}
    api.post("test-configs/", pinned)
    api.patch("judges/config 1/", {"rule": {"type": "equals", "text": "{{answer}}", "expected": "no"}})
    assert [api.run(name)["attempts"]["passed"] for name in ("config", "pinned")] == [0, 1]


def test_a_finished_run_stays_readable_after_its_dataset_and_judge_are_deleted(api, signed_in):
    api.config(answers("yes"), SAYS_YES)
    run = api.run()
    api.post("datasets/config/examples/", {"examples": answers("edited")})
    api.delete("judges/config 1/", 409)
    api.delete("datasets/config/")
    api.delete("judges/config 1/")
    assert api.all("datasets/") == api.all("judges/") == []
    assert [(each["fields"], each["outcome"]) for each in api.attempts(run)] == [({"answer": "yes"}, "passed")]
    assert signed_in("viewer").get(run["url"]).status_code == 200


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"repetitions": 0}, "repetitions"),
        ({"repeat": 2}, "unknown field `repeat`"),
        ({"attempts": [{"example_id": "9", "output": "x"}]}, "'9' is not in"),
        ({"attempts": [{"example_id": "1", "trace_id": "xyz"}]}, "hexadecimal"),
    ],
)
def test_a_bad_run_is_refused_with_its_cause(api, options, words):
    api.config(answers("yes"), SAYS_YES)
    assert words in api.post("runs/", {"test_config": "config", **options}, 422)["detail"]
    assert api.all("runs/") == []


def test_a_run_shows_a_gate_only_if_it_has_criteria(api, signed_in):
    api.config(answers("yes"), SAYS_YES, name="c")
    for gate, is_shown in (({"tolerated_drop": 0.05}, False), ({"min_pass_rate": 1}, True)):
        api.patch("test-configs/c/", {"gate": gate})
        assert ('id="gate"' in signed_in("viewer").get(f"/p/support/runs/{api.run('c')['id']}/").text) == is_shown
