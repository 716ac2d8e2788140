"""Runs that wait, stop and go on."""

import threading
import time
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from runs.models import Run
from runs.scoring import tasks, throttling, window
from tests.support.fake_model import Answer, verdict
from tests.support.samples import ASKS_A_MODEL, OUTPUT_IS_YES, SAYS_YES, answers, numbered_answers, span, trace_id
from tests.support.server import wait_until


@pytest.fixture(autouse=True)
def quick_retries(monkeypatch):
    monkeypatch.setattr(window, "RETRY_SECONDS", 0.02)


@pytest.fixture
def worker(transactional_db):
    """Starts a worker beside the test."""

    def work():
        tasks.score()
        connection.close()

    thread = threading.Thread(target=work)
    yield thread.start
    thread.join(60)


def test_a_run_with_no_worker_says_so_on_its_page_and_over_rest(api, signed_in):
    api.config(answers("yes"), SAYS_YES)
    run = api.start()
    Run.objects.update(changed_at=timezone.now() - timedelta(seconds=10))
    assert "No worker is running" in api.get(f"runs/{run['id']}/")["waiting"]
    assert "No worker is running" in signed_in("viewer").get(run["url"]).text
    assert api.get(f"runs/{run['id']}/gate/")["outcome"] == "incomplete"


def test_a_model_that_never_replies_is_named_and_its_rows_time_out(api, model, settings, worker):
    settings.MODEL_TIMEOUT_SECONDS = 1.3
    model.script = lambda call: verdict(True, delay=60)
    api.config(answers("Paris"), ASKS_A_MODEL)
    run = api.start()
    worker()
    wait_until(lambda: "no reply" in (api.get(f"runs/{run['id']}/")["waiting"] or ""))
    wait_until(lambda: api.get(f"runs/{run['id']}/")["finished_at"])
    assert [(score["state"], score["cause"]) for score in api.scores(run)] == [("error", "timed out")]


@pytest.mark.parametrize("status", [429, 529])
def test_a_rate_limit_is_waited_out_and_changes_no_score(api, model, status):
    limited = Answer("Slow down", status, headers={"Retry-After": "1"})
    model.script = lambda call: limited if call.number <= 2 else verdict(call.prompt.endswith("1"))
    api.config(numbered_answers(1), ASKS_A_MODEL)
    assert [score["value"] for score in api.scores(api.run())] == [True]
    first, second, third = (call.at for call in model.calls)
    assert second - first >= 1 and third - second >= 1


def test_a_rate_limit_that_never_lifts_stops_the_run_with_its_cause(api, model, monkeypatch):
    monkeypatch.setattr(throttling, "GIVE_UP_SECONDS", 5)
    model.script = lambda call: Answer("Slow down", 429, headers={"Retry-After": "3600"})
    api.config(answers("Paris"), ASKS_A_MODEL)
    run = api.run()
    assert (run["status"], run["counts"]["error"]) == ("error", 0)
    assert "Slow down" in run["error"]


@pytest.mark.parametrize(
    "refusal",
    [
        Answer("Bad key dummy-anthropic-key", 401),
        Answer("Monthly cap", 429, error={"details": {"error_code": "enforced_spend_limit_reached"}}),
    ],
)
def test_a_bad_key_or_spent_quota_stops_the_run_and_it_can_be_resumed(api, model, refusal):
    model.script = lambda call: refusal
    api.config(numbered_answers(5), ASKS_A_MODEL)
    run = api.run()
    assert (run["status"], run["counts"]["pending"]) == ("error", 5)
    assert f"HTTP {refusal.status}" in run["error"] and "dummy-anthropic-key" not in run["error"]

    model.script = lambda call: verdict(True)
    run = api.finish(api.post(f"runs/{run['id']}/resume/"))
    assert (run["status"], run["error"], run["counts"]["scored"]) == ("completed", None, 5)


def test_with_no_model_set_up_the_run_names_the_setting(api):
    api.config(answers("Paris"), ASKS_A_MODEL)
    assert "ANTHROPIC_API_KEY" in api.run()["error"]


def test_server_errors_are_retried_a_bounded_number_of_times(api, model):
    model.script = lambda call: Answer("Oops", 500) if call.prompt.endswith("1") else verdict(True)
    api.config(numbered_answers(2), ASKS_A_MODEL)
    run = api.run()
    assert [score["cause"] for score in api.scores(run)] == ["provider failed", ""]
    assert len(model.calls) == window.MOST_TRIES + 1

    model.script = lambda call: verdict(False)
    run = api.finish(api.post(f"runs/{run['id']}/resume/"))
    assert [score["value"] for score in api.scores(run)] == [False, True]


def test_a_cancelled_run_scores_nothing_until_it_is_resumed(api):
    api.config(answers("yes", "no"), SAYS_YES, gate={"min_pass_rate": 0})
    run = api.finish(api.post(f"runs/{api.start()['id']}/cancel/"))
    assert (run["status"], run["counts"]["cancelled"], run["pass_rate"]) == ("cancelled", 2, None)
    assert api.get(f"runs/{run['id']}/gate/")["outcome"] == "incomplete"
    assert api.finish(api.post(f"runs/{run['id']}/resume/"))["counts"]["scored"] == 2
    api.post(f"runs/{run['id']}/cancel/", status=409)


def test_a_small_run_does_not_wait_behind_a_large_one(api, model, settings):
    settings.MODEL_CONCURRENCY = 4
    api.config(numbered_answers(200), ASKS_A_MODEL, name="large")
    api.config(answers("small", "small too"), ASKS_A_MODEL, name="small")
    api.start("large")
    api.run("small")
    assert max(call.number for call in model.calls if "small" in call.prompt) < 30
    assert model.peak <= 4


def test_verdicts_are_reused_only_for_the_same_request_and_never_errors(api, outsider_api, model):
    model.script = lambda call: Answer("Hmm") if call.prompt.endswith("2") else verdict(True)
    for door in (api, outsider_api):
        door.config(numbered_answers(2), ASKS_A_MODEL)

    def calls_of(door, **options):
        model.calls.clear()
        return door.run(**options)["judging"]["reused"], len(model.calls)

    assert [calls_of(api), calls_of(api), calls_of(api, reuse=False)] == [(0, 2), (1, 1), (0, 2)]
    assert calls_of(api, repetitions=2) == (1, 3)
    assert calls_of(outsider_api) == (0, 2)
    api.patch("judges/config 1/", {"effort": "high"})
    assert calls_of(api) == (0, 2)


def test_traces_that_come_before_after_and_never_end_as_scored_or_missing(api, settings, worker):
    settings.TRACE_WAIT_SECONDS = 2
    api.config(numbered_answers(7), OUTPUT_IS_YES)
    api.send_spans(*(span(number, output="yes") for number in (1, 2, 3)))
    run = api.start(attempts=[{"example_id": str(n), "trace_id": trace_id(n)} for n in range(1, 8)])
    worker()
    time.sleep(0.3)
    api.send_spans(span(4, output="yes"), span(5, output="yes"))
    wait_until(lambda: api.get(f"runs/{run['id']}/")["finished_at"])
    assert [score["cause"] or score["value"] for score in api.scores(run)] == [True] * 5 + ["trace missing"] * 2


def test_a_crashed_agent_fails_and_an_unreported_example_is_not_judged_on_an_old_trace(api):
    api.send_spans(span(1, output="yes"), span(2, output="yes", error="boom"))
    schema = {"type": "object", "properties": {"trace": {"type": "trace"}}}
    api.config([{"_id": n, "trace": trace_id(1)} for n in "abcd"], OUTPUT_IS_YES, schema=schema)
    attempts = [
        {"example_id": "a", "output": "yes"},
        {"example_id": "b", "error": "boom"},
        {"example_id": "c", "trace_id": trace_id(2)},
    ]
    run = api.run(attempts=attempts)
    assert [each["outcome"] for each in api.attempts(run)] == ["passed", "failed", "failed", "undetermined"]
    assert (run["pass_rate"]["passed"], run["pass_rate"]["n"]) == (1, 3)
