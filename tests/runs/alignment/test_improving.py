import json
import re

import pytest

from judgeval_site.projects.jobs import run_job
from tests.support.fake_model import Answer, verdict
from tests.support.samples import ASKS_A_MODEL


@pytest.fixture
def labelled(api):
    """People say No to whatever is rude."""
    rows = [
        {"_id": n, "answer": f"{'rude' if n % 2 else 'kind'} case-{n}.", "human": n % 2 == 0 if n < 100 else None}
        for n in range(120)
    ]
    api.config(rows, ASKS_A_MODEL | {"name": "j"}, name="d")
    api.post("judges/j/labels/import/", {"dataset": "d", "column": "human"})


def improved(api, model, rewrite, **options):
    """The scripted judge says Yes, unless its rubric or its examples name a word of the answer."""

    def script(call):
        if "You improve the rubric" in str(call.body):
            return Answer(json.dumps({"rubric": f"Reject: {rewrite(call.prompt)}\nIs this right? {{{{answer}}}}"}))
        rubric, _, answer = call.prompt.rpartition("Is this right?")
        return verdict(not set(answer.split()) & set(rubric.split()))

    model.script = script
    job = api.post("judges/j/improvements/", {"dataset": "d", **options})
    run_job(job["id"])
    return api.get(f"jobs/{job['id']}/")


def test_a_job_raises_held_out_agreement_without_its_search_seeing_a_held_out_subject(api, model, labelled, signed_in):
    job = improved(api, model, lambda asked: "rude", spending_cap=1)
    assert (job["result"]["outcome"], api.get("judges/j/")["version"]) == ("better", "0.0")
    before, after = (
        api.get(f"judges/j/alignment/?version={each}")["held_out"]["accuracy"]
        for each in ("0.0", job["result"]["version"])
    )
    assert before < 0.7 and after == 1
    assert "Reject" in signed_in("editor").get(job["result"]["url"]).text

    held_out = {f"case-{each['example_id']}." for each in api.all("judges/j/labels/?dataset=d") if each["held_out"]}
    last_run = api.get(f"runs/{api.get('judges/j/alignment/')['run']}/")
    search = model.calls[: -last_run["judging"]["calls"]]
    assert len(search) > 100 and not held_out & set(re.findall(r"case-\d+\.", str([call.body for call in search])))


def test_a_candidate_that_only_memorises_is_reported_as_no_better(api, model, labelled):
    job = improved(api, model, lambda asked: " ".join(re.findall(r"case-\d+\.", asked)))
    assert job["result"]["outcome"] == "no better" and "fixed 0 and broke 0" in job["message"]


def test_the_spending_cap_stops_a_job(api, model, labelled):
    job = improved(api, model, lambda asked: "rude", spending_cap=0.001)
    assert job["status"] == "error" and "spending cap" in job["message"]
    assert len(api.all("judges/j/versions/")) == 1


def test_with_too_few_labels_it_says_how_many_are_needed(api):
    api.config([{"answer": "a", "human": True}], ASKS_A_MODEL | {"name": "j"}, name="d")
    api.post("judges/j/labels/import/", {"dataset": "d", "column": "human"})
    assert re.search(r"Label about \d+ more", api.post("judges/j/improvements/", {"dataset": "d"}, 422)["detail"])


def test_models_are_compared_and_their_disputes_become_targeted_labels(api, model, labelled, signed_in):
    model.script = lambda call: verdict("kind" in call.prompt or "haiku" in call.body["model"])
    study = api.post(
        "judges/j/studies/",
        {"dataset": "d", "models": ["claude-haiku-5-5", "claude-opus-5-6"], "repetitions": 2, "unlabelled": 20},
    )
    api.finish({"id": study["run"]})
    cheap, dear = api.get(f"studies/{study['id']}/")["models"]
    assert (cheap["figures"]["accuracy"], dear["figures"]["accuracy"], dear["self_agreement"][0]) == (0.5, 1, 1)
    assert cheap["cost_per_thousand"] < dear["cost_per_thousand"] and len(model.calls) == 480
    assert "claude-opus-5-6" in signed_in("viewer").get("/p/support/judges/j/alignment/models/").text

    session = api.post("judges/j/hard-cases/", {"dataset": "d"})
    assert (session["item_count"], session["sampling"]) == (10, "targeted")
    while item := api.post(f"labeling-sessions/{session['id']}/next/")["item"]:
        api.post(f"labeling-items/{item['id']}/labels/", {"judge": "j", "value": False})
    api.finish(api.post("judges/j/alignment/", {"dataset": "d"}))
    card = api.get("judges/j/alignment/")
    assert (card["n"], card["left_out"]["targeted"]) == (100, 10)
