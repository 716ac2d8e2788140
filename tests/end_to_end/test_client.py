"""The client and its command, against a real server."""

import asyncio
import json
import os
import shutil
import signal
import subprocess
import sys
from functools import partial
from xml.etree import ElementTree

import pytest
from opentelemetry import trace

from datasets.traces.models import Span
from judgeval_site_client import Client, evaluator
from tests.support.fake_model import Answer, verdict
from tests.support.samples import OUTPUT_IS_YES, numbered_answers
from tests.support.server import ROOT, wait_until

AGENT = """
import os, time
from opentelemetry import trace

def agent(example):
    with open("calls", "a") as calls:
        calls.write(".")
    with trace.get_tracer("inner").start_as_current_span("step"):
        time.sleep(float(os.environ.get("PAUSE", 0)))
    return os.environ.get("SAYS", "yes")
"""


@pytest.fixture
def ci(server, api, tmp_path):
    (tmp_path / "mine.py").write_text(AGENT)
    settings = {
        "JUDGEVAL_URL": server.url,
        "JUDGEVAL_API_KEY": api.key,
        "JUDGEVAL_PROJECT": "support",
        "JUDGEVAL_BRANCH": "main",
    }

    def start(*arguments, wait=True, **environment):
        environment = {**os.environ, **settings, "PYTHONPATH": str(ROOT / "client"), **environment}
        command = [sys.executable, "-m", "judgeval_site_client", *arguments]
        if not wait:
            # A shell that runs the tests in the background has them ignore SIGINT, and children inherit that.
            heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
            return subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.DEVNULL, preexec_fn=heed)
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=120)

    return start


def test_a_task_is_traced_scored_and_summarised_inside_a_running_event_loop(server, api):
    rows = [{"_id": n, "n": n, "expected": "yes", "_metadata": {"used": n < 4}} for n in range(6)]
    api.config(rows, OUTPUT_IS_YES)

    async def task(example, parameters):
        assert "expected" not in example
        with trace.get_tracer("inner").start_as_current_span("step"):
            await asyncio.sleep(30 if example["n"] == 2 else 0)
        return parameters["word"] * (1 // (example["n"] != 3))

    @evaluator(min=0, max=10, pass_min=1)
    def length(input, output, expected):
        return {"value": len(output) / (input["n"] != 1), "reason": expected}

    def answered(rows):
        return sum(row.output is not None for row in rows)

    async def notebook_cell():
        options = {
            "repetitions": 2,
            "timeout": 1,
            "where": {"used": True},
            "parameters": {"word": "yes"},
            "tags": ["try"],
        }
        return Client(server.url, api.key, "support").run(
            "config", task, evaluators=[length], summary_evaluators=[answered], **options
        )

    result = asyncio.run(notebook_cell())
    attempts = api.attempts(result.run)[:4]
    assert [each["outcome"] for each in attempts] == ["passed", "undetermined", "failed", "failed"]
    assert [each["agent_error"].partition(":")[0] for each in attempts[2:]] == ["TimeoutError", "ZeroDivisionError"]
    assert [each["value"] for each in attempts[0]["scores"]] == [True, 3]
    assert [each["name"] for each in api.get(f"traces/{attempts[0]['trace_id']}/")["spans"]] == ["task", "step"]
    assert (result.run["summary_scores"], result.run["tags"], result.exit_code) == ({"answered": 4}, ["try"], 4)


def test_the_command_loses_no_trace_and_exits_by_the_gate(ci, api, tmp_path):
    api.config(
        numbered_answers(50), OUTPUT_IS_YES, gate={"no_regression": True, "tolerated_drop": 0.1}, baseline_branch="main"
    )
    run = ("run", "config", "mine:agent", "--concurrency", "10", "--junit", "junit.xml", "--markdown", "summary.md")
    assert ci(*run).returncode == 3
    attempts = api.attempts(api.all("runs/")[0])
    assert (
        len({each["trace_id"] for each in attempts if each["outcome"] == "passed"}) == 50
        and Span.objects.count() == 100
    )

    assert [ci(*run).returncode, ci(*run, SAYS="no", JUDGEVAL_BRANCH="idea").returncode] == [0, 1]
    assert "config 1, 50 lost" in (tmp_path / "summary.md").read_text()
    assert ElementTree.parse(tmp_path / "junit.xml").find("testsuite").get("failures") == "51"
    assert [
        ci("run", "absent").returncode,
        ci("run", "config", "mine:absent").returncode,
        ci("check", "config").returncode,
    ] == [2, 2, 0]


def test_a_pushed_config_catches_a_regression_from_the_main_branch_and_names_a_crash(ci, tmp_path):
    files = {
        "datasets": [{"name": "d", "examples": numbered_answers(20)}],
        "judges": [{"name": "j", **OUTPUT_IS_YES}],
        "configs": [{"name": "c", "dataset": "d", "judges": ["j"], "gate": {"no_regression": True}}],
    }
    (tmp_path / "judgeval.yaml").write_text(json.dumps(files))
    first = ci("run", "c", "mine:agent", "--push", "judgeval.yaml")
    assert first.returncode == 3 and "A run on main" in first.stdout and "Pushed dataset d: created" in first.stderr
    crashed = ci("run", "c", "os:getcwd", "--push", "judgeval.yaml", JUDGEVAL_BRANCH="idea")
    assert crashed.returncode == 1 and "failed in 20 of 20 attempts, first with: TypeError" in crashed.stdout
    assert ci("run", "c", "absent:agent").stderr == "Error: Cannot load absent:agent: No module named 'absent'\n"


def test_a_pushed_file_keeps_values_that_old_yaml_would_change(ci, api, tmp_path):
    (tmp_path / "judgeval.yaml").write_text("datasets: [{name: d, examples: [{answer: no, zip: 0123, at: 1:30}]}]")
    assert ci("push", "judgeval.yaml").returncode == 0
    assert api.rows("d") == [{"answer": "no", "zip": "0123", "at": "1:30"}]


def test_an_interrupted_experiment_resumes_and_a_stuck_one_times_out_with_its_cause(ci, api, model, tmp_path):
    api.config(numbered_answers(20), OUTPUT_IS_YES, gate={"min_pass_rate": 1})
    running = ci("run", "config", "mine:agent", "--concurrency", "2", wait=False, PAUSE="0.3")
    (run,) = wait_until(lambda: [each for each in api.all("runs/") if each["counts"]["scored"] >= 4])
    running.send_signal(signal.SIGINT)
    assert running.wait(30) and api.get(f"runs/{run['id']}/")["is_open"]
    assert ci("run", "config", "mine:agent", "--resume", run["id"]).returncode == 0
    assert 20 <= len((tmp_path / "calls").read_text()) <= 22

    model.script = lambda call: verdict(True, delay=8)
    api.config(numbered_answers(1), {"prompt": "{{answer}}"}, name="slow")
    stuck = ci("run", "slow", "--wait", "4")
    assert stuck.returncode == 5 and "has given no reply" in stuck.stdout


def test_the_redliner_example_runs_with_no_model_and_with_one(ci, api, model, tmp_path):
    shutil.copytree(ROOT / "examples" / "redliner", tmp_path, dirs_exist_ok=True)
    assert ci("run", "redliner-rules", "baseline:redline", "--push", "judgeval.yaml").returncode == 0
    assert 0.1 < api.all("runs/")[0]["pass_rate"]["value"] < 0.9 and not model.calls

    def script(call):
        tools, turns = [each["name"] for each in call.body.get("tools", [])], len(call.body["messages"]) // 2
        if "You are a judge" in str(call.body["system"]):
            return verdict(3)
        return (
            Answer(tool=(tools[turns], {"text": "data"}))
            if turns < len(tools)
            else Answer(json.dumps({"revisions": []}))
        )

    model.script = script
    assert ci("run", "redliner", "agent:redline", "--push", "judgeval.yaml").returncode == 1
    run = api.all("runs/")[0]
    spans = api.get(f"traces/{api.attempts(run)[0]['trace_id']}/")["spans"]
    assert run["counts"]["error"] == 0 and {"clause reviewer", "read_policy", "validator"} <= {
        each["name"] for each in spans
    }
