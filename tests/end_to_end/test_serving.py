"""The `serve` and `demo` commands."""

import gzip
import json
import os
import re
import signal
import time

import pytest
from django.db import connection
from playwright.sync_api import expect

from judgeval_site.projects.models import Heartbeat
from runs.models import Score, Worker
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
    page.get_by_role("link", name="Runs", exact=True).first.click()
    page.get_by_role("link", name="Agent v2").click()
    expect(page.locator("#gate")).to_contain_text("The gate failed")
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


def test_clusters_share_a_run_with_no_doubled_call_and_one_limit(new_server, api, model):
    model.script = lambda call: verdict(True, delay=0.1)
    api.config(numbered_answers(400), ASKS_A_MODEL)
    for _ in range(3):
        new_server(JUDGEVAL_MODEL_CONCURRENCY="6").start("--no-web")
    wait_until(lambda: Heartbeat.objects.count() == 3)
    run, clusters = api.start(), set()
    wait_until(
        lambda: (
            clusters.update(Worker.objects.values_list("cluster", flat=True))
            or api.get(f"runs/{run['id']}/")["finished_at"]
        )
    )
    assert len(model.calls) == len({call.prompt for call in model.calls}) == 400
    assert model.peak <= 6 and len(clusters) > 1


def test_sigterm_lets_calls_in_flight_finish_and_leaves_no_process(server, api, model):
    model.script = lambda call: verdict(True, delay=1.5)
    api.config(numbered_answers(3), ASKS_A_MODEL)
    run = api.start()
    wait_until(lambda: len(model.calls) == 3)
    children = descendants(server.process.pid)
    server.stop()
    assert (server.process.returncode, api.get(f"runs/{run['id']}/")["counts"]["scored"]) == (0, 3)
    assert wait_until(lambda: not any(map(is_running, children)))


def test_a_wedged_cluster_is_replaced(new_server, api):
    server = new_server().start("--no-web")
    wait_until(Heartbeat.objects.exists)
    # All but the cluster's first process, which watches the others, and its last, which feeds them.
    for pid in wait_until(lambda: len(found := descendants(server.process.pid)) >= 6 and found)[1:-1]:
        os.kill(pid, signal.SIGSTOP)
    api.config(numbered_answers(1), SAYS_YES)
    run = api.start()
    wait_until(lambda: api.get(f"runs/{run['id']}/")["finished_at"])
    assert "stopped taking work" in server.log.read_text()


def test_a_full_disk_gives_a_clear_error_and_no_damage(api, transactional_db):
    if connection.vendor != "sqlite":
        pytest.skip("Only SQLite's size can be capped from inside")
    api.post("datasets/", {"name": "d", "examples": numbered_answers(2)})
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA max_page_count = 1")
        detail = api.post("datasets/d/examples/", {"examples": [{"answer": "x" * 30_000_000}]}, 503)["detail"]
        cursor.execute("PRAGMA max_page_count = 1073741823")
    assert "disk is full" in detail and len(api.rows("d")) == 2
    assert api.post("datasets/d/examples/", {"examples": [{"answer": "more"}]})["version"] == 2
