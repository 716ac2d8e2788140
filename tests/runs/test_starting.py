"""Runs that are too large for one transaction, and what is cleared away afterwards."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.db import OperationalError
from django.utils import timezone

from datasets.models import Dataset
from datasets.traces.models import Trace
from judges.models import Judge
from judgeval_site.projects.models import Project
from runs import lifecycle, starting
from runs.discarding import discard_leftovers
from runs.models import Attempt, Run, Score
from runs.operating.retention import delete_old_traces
from runs.scoring import tasks
from tests.support.samples import SAYS_YES, answers, span


@pytest.fixture(autouse=True)
def small_transactions(monkeypatch):
    for module in (starting, lifecycle):
        monkeypatch.setattr(module, "SCORES_PER_TRANSACTION", 4)


def fail(*arguments):
    raise OperationalError("the server closed the connection")


def hours_later():
    Run.objects.update(changed_at=timezone.now() - timedelta(hours=2))
    discard_leftovers()


def test_a_run_written_in_parts_has_each_score_once_and_in_order(api):
    api.config(answers("yes", "no", "yes", "no", "yes"), SAYS_YES, SAYS_YES)
    run = api.run(repetitions=3)
    attempts = api.attempts(run)
    assert [(each["repetition"], each["example_id"]) for each in attempts] == [
        (repetition, example) for repetition in (1, 2, 3) for example in "12345"
    ]
    assert [[score["value"] for score in each["scores"]] for each in attempts] == [
        [value, value] for value in [True, False, True, False, True] * 3
    ]
    assert run["status"] == "completed"


def test_a_run_cancelled_in_parts_is_cancelled_whole_and_can_be_resumed(api):
    api.config(answers(*["yes"] * 7), SAYS_YES, SAYS_YES)
    run = api.post(f"runs/{api.start()['id']}/cancel/")
    assert (run["counts"]["cancelled"], run["counts"]["pending"], run["attempts"]["undetermined"]) == (14, 0, 7)
    assert {score["state"] for score in api.scores(run)} == {"cancelled"}
    assert api.finish(api.post(f"runs/{run['id']}/resume/", {}))["attempts"]["passed"] == 7


def test_a_start_that_is_cut_short_shows_no_run_and_is_cleared_away(api, monkeypatch):
    api.config(answers(*["yes"] * 9), SAYS_YES)
    kept, body = api.run(), {"test_config": "config", "id": str(uuid4())}
    with monkeypatch.context() as broken:
        broken.setattr(starting.bulk, "analyse", fail)
        api.post("runs/", body, 503)
    tasks.score()
    api.get(f"runs/{body['id']}/", 404)
    assert [each["id"] for each in api.all("runs/")] == [kept["id"]]
    assert "still being set up" in api.post("runs/", body, 503)["detail"]
    hours_later()
    assert Attempt.objects.count() == Score.objects.count() == len(api.scores(kept)) == 9
    assert api.finish(api.post("runs/", body))["status"] == "completed"


def test_the_playground_does_not_keep_a_trace_from_retention(api, signed_in):
    api.send_spans(span(output="yes"))
    api.config(answers("yes"), SAYS_YES)
    draft = {
        "project": "support",
        "kind": "code",
        "score_type": "binary",
        "code": "def judge(example, trace): return True",
    }
    for source in ("traces", "config"):
        signed_in("editor").post("/admin/runs/run/playground/try/", draft | {"source": source})
    tasks.score()
    discard_leftovers()
    assert Run.objects.filter(status="completed").count() == 2
    hours_later()
    Trace.objects.update(received_at=0)
    Project.objects.update(keep_traces_days=30)
    delete_old_traces()
    assert (api.all("traces/"), Run.objects.count(), Judge.objects.count(), Dataset.objects.count()) == ([], 0, 1, 1)


def test_a_request_can_wait_for_a_run_to_end(api, server):
    api.config(answers("yes"), SAYS_YES)
    run = api.start()
    replies = (api.get(f"runs/{run['id']}/?wait=true") for _ in range(10))
    assert any(each["status"] == "completed" for each in replies)


def test_a_rescoring_that_was_cut_short_does_not_stand_in_for_the_baseline(api, monkeypatch):
    api.config(answers(*["yes"] * 9), SAYS_YES)
    baseline = api.run()
    api.patch("judges/config 1/", {"rule": SAYS_YES["rule"] | {"ignore_case": True}})
    run = api.run()
    with monkeypatch.context() as broken:
        broken.setattr(starting.bulk, "analyse", fail)
        api.post(f"runs/{baseline['id']}/rescore/", {"judges": ["config 1"]}, 503)
    assert "Rescore it" in api.get(f"runs/{run['id']}/comparison/?baseline={baseline['id']}")["obstacle"]
