"""The `serve` and `demo` commands."""

import gzip
import json
import re
import time

from playwright.sync_api import expect

from runs.models import Score
from tests.support.fake_model import verdict
from tests.support.samples import ASKS_A_MODEL, SAYS_YES, numbered_answers, span, trace_id
from tests.support.server import descendants, is_running, wait_until


def test_the_demo_leads_from_its_one_time_link_to_a_run_that_workers_scored(new_server, browser):
    server = new_server().start(command="demo")
    link = re.search(r"http://\S+/setup/\S+", server.log.read_text())[0]
    page = browser.new_page()
    page.goto(link)
    page.get_by_label("Username").fill("first")
    for field in page.locator("[type=password]").all():
        field.fill("a-long-enough-one")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_have_text("Completed", timeout=20_000)
    expect(page.locator("main")).to_contain_text("ANTHROPIC_API_KEY")
    assert page.goto(link).status == 404


def test_after_kill_9_in_mid_run_a_restart_gives_exactly_one_score_each(new_server, api, model):
    model.script = lambda call: verdict(True, delay=0.1)
    api.config(numbered_answers(20), ASKS_A_MODEL, SAYS_YES)
    server = new_server(JUDGEVAL_MODEL_CONCURRENCY="2").start()
    run = api.start()
    wait_until(lambda: len(model.calls) >= 10)
    server.kill()
    assert api.get(f"runs/{run['id']}/")["status"] == "running"

    server.start()
    wait_until(lambda: api.get(f"runs/{run['id']}/")["status"] == "completed")
    assert api.get(f"runs/{run['id']}/")["counts"]["scored"] == Score.objects.filter(state="scored").count() == 40
    assert len({(score.attempt_id, score.version_id) for score in Score.objects.all()}) == 40
    assert len(model.calls) <= 20 + 6


def test_a_chunked_gzip_export_is_stored_and_a_short_run_ends_within_the_first_poll(server, api, project):
    server.key = api.key
    body = gzip.compress(json.dumps({"resourceSpans": [{"scopeSpans": [{"spans": [span()]}]}]}).encode())
    headers = {"Content-Type": "application/json", "Content-Encoding": "gzip", "X-Project-Id": str(project.pk)}
    assert server.request("POST", "/otel/v1/offline-traces", iter([body[:9], body[9:]]), headers)[0] == 200
    assert api.get(f"traces/{trace_id(1)}/")["span_count"] == 1

    config, routes = api.config(numbered_answers(3), SAYS_YES), f"/v1/projects/{project.pk}/test-runs"
    run = server.json("POST", routes, {"test_config_id": config["id"]})["test_run"]
    asked_at = time.monotonic()
    status = server.json("GET", f"{routes}/{run['id']}")["test_run"]["status"]
    assert status == "completed" or time.monotonic() - asked_at >= 1


def test_no_process_outlives_the_supervisor(server):
    children = wait_until(lambda: len(found := descendants(server.process.pid)) > 5 and found)
    server.process.kill()
    server.process.wait()
    assert wait_until(lambda: not any(map(is_running, children)))
