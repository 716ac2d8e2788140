"""Masking, retention, erasure and backups."""

import gzip
import json
import threading
from itertools import count

import pytest
from django.core.management import CommandError, call_command
from django.db import connection

from datasets.traces.models import Trace
from judgeval_site.projects.models import Project
from runs.operating.retention import delete_old_traces
from tests.support.doors import Api
from tests.support.fake_model import verdict
from tests.support.populated import populate
from tests.support.samples import OUTPUT_IS_YES, answers, span, trace_id
from tests.support.server import Server


def backed_up(path):
    call_command("backup", path)
    return gzip.decompress(path.read_bytes()).decode()


def test_named_attributes_and_patterns_are_masked_before_anything_is_stored(api, signed_in, transactional_db, tmp_path):
    rules = {"save": "", "masked_attributes": "Phone", "masked_patterns": r"\w+@\w+\.example"}
    signed_in("admin").post("/p/support/settings/data/", rules)
    api.send_spans(
        span(
            input=json.dumps({"phone": 5550123, "text": "I am zoë@mail.example"}),
            output="Hi zoë@mail.example",
            attributes={"phone": "5550123"},
        )
    )
    assert api.get(f"traces/{trace_id(1)}/")["output"] == "Hi [masked]"
    assert not any(each in backed_up(tmp_path / "backup") for each in ("5550123", "mail.example"))


def test_retention_deletes_only_old_traces_that_nothing_uses(api):
    api.send_spans(*(span(n, output="yes") for n in (1, 2, 3, 4)))
    api.post("traces/collect/", {"dataset": "d", "trace_ids": [trace_id(1)]})
    api.post("datasets/d/examples/remove/", {"ids": [trace_id(1)]})
    api.config(answers("a"), OUTPUT_IS_YES)
    api.run(attempts=[{"example_id": "1", "trace_id": trace_id(2)}])
    Trace.objects.exclude(trace_id=trace_id(4)).update(received_at=0)
    Project.objects.update(keep_traces_days=30)
    delete_old_traces()
    assert sorted(each["trace_id"] for each in api.all("traces/")) == [trace_id(n) for n in (1, 2, 4)]


def test_after_an_erasure_a_customers_text_is_nowhere_in_a_backup(
    api, model, project, people, transactional_db, tmp_path
):
    model.script = lambda call: verdict(True, call.prompt)
    theirs = span(1, input="MARKED asks", output="MARKED answer", customer_id="MARKED-7", session_id="s")
    api.send_spans(
        theirs,
        span(2, start=5, end=6, input="Later", output="Yes", session_id="s"),
        span(3, input="KEPT", output="Yes"),
    )
    api.post(
        "traces/collect/",
        {
            "dataset": "d",
            "copy_input": True,
            "copy_output": True,
            "history": True,
            "metadata": ["judgment.customer_id"],
        },
    )
    api.post(
        "judges/",
        {
            "name": "j",
            "prompt": "{{input}} {{history}}",
            "few_shots": [{"text": "MARKED", "value": True, "example_id": trace_id(1)}],
        },
    )
    api.post("test-configs/", {"name": "config", "dataset": "d", "judges": ["j"]})
    api.post("judges/j/labels/", {"dataset": "d", "example_id": trace_id(1), "value": True, "note": "MARKED note"})
    model.script = lambda call: verdict(True, call.prompt if "MARKED" in call.prompt else "Fine.")
    run = api.run()
    api.run()
    api.run(attempts=[{"example_id": trace_id(1), "input": "MARKED asks", "output": "MARKED again"}])
    assert "MARKED" in backed_up(tmp_path / "before")

    assert Api(people["admin"], project).post("erasures/", {"customer_id": "MARKED-7"})["examples"] == 2
    api.send_spans(theirs | {"spanId": f"{9:016x}"})
    text = backed_up(tmp_path / "after")
    assert "MARKED" not in text and "KEPT" in text and "erased 2 traces" in text
    assert [row["input"] for row in api.rows("d")] == ["KEPT"] and api.get(f"runs/{run['id']}/")["attempts"] == run[
        "attempts"
    ]


def test_a_backup_taken_under_load_restores_to_the_same_content_and_across_databases(
    api, model, transactional_db, tmp_path
):
    populate(api, "ours")
    done = threading.Event()

    def keep_writing():
        for number in count(1):
            api.send_spans(span(number), span(number, number=2, parent=1))
            if done.wait(0.002):
                break
        connection.close()

    (writer := threading.Thread(target=keep_writing)).start()
    text = backed_up(tmp_path / "first")
    done.set()
    writer.join()

    # Into SQLite, and from there into the tests' database, which may be PostgreSQL.
    other = Server(tmp_path, {"DATABASE_URL": "", "JUDGEVAL_DATA_DIR": str(tmp_path / "other")})
    other.command("restore", "first")
    other.command("backup", "second")
    with pytest.raises(CommandError, match="not empty"):
        call_command("restore", tmp_path / "second")
    call_command("flush", interactive=False)
    (tmp_path / "cut").write_bytes((tmp_path / "second").read_bytes()[:-4000])
    with pytest.raises(CommandError, match="cut short"):
        call_command("restore", tmp_path / "cut")
    call_command("restore", tmp_path / "second")
    assert backed_up(tmp_path / "third") == text
    assert all(trace.span_count == trace.spans.count() for trace in Trace.objects.all())
    assert api.run("ours")["judging"]["reused"] == 60
