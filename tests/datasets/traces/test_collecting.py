"""Finding traces, and making examples of them."""

from collections import Counter

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from datasets import feeds
from datasets.models import Feed
from datasets.traces.models import Trace
from tests.support.jobs import finish_job
from tests.support.samples import span, trace_id


@pytest.fixture
def traces(api, sdk):
    sdk.post(f"traces/{trace_id(2)}/tags", {"tags": ["vip"]})
    api.send_spans(
        span(1, input="Refund please", output="Done", session_id="s", attributes={"feedback": "good"}),
        span(
            2, start=10, end=15, input="And the fee?", output="Waived", session_id="s", attributes={"feedback": "bad"}
        ),
        span(3, name="router", start=200_000, end=200_001, error="boom", **{"usage.total_cost_usd": 0.5}),
        span(3, number=2, parent=1, start=200_000, end=200_001, name="search", span_kind="tool", output="needle"),
    )


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("q=REFUND", [1]),
        ("q=needle", []),
        ("q=needle&deep=true", [3]),
        ("name=router", [3]),
        ("status=ok", [2, 1]),
        ("tag=vip", [2]),
        ("min_seconds=2", [2]),
        ("max_cost=1", [3]),
        ("where=feedback=bad", [2]),
        ("where=tool=search", [3]),
        ("session=s", [2, 1]),
        ("since=2023-11-16", [3]),
        ("until=2023-11-14", [2, 1]),
        ("last=day", []),
    ],
)
def test_filters_mean_the_same_on_the_page_and_over_rest(api, signed_in, traces, query, expected):
    ids = [trace_id(number) for number in expected]
    assert [each["trace_id"] for each in api.all(f"traces/?{query}")] == ids
    assert [each.trace_id for each in signed_in("viewer").get(f"/p/support/traces/?{query}").context["page"]] == ids


def test_a_turn_becomes_an_example_with_its_history_and_its_output_as_a_reference(api, signed_in, traces):
    client = signed_in("editor")
    assert "Waived" in client.get(f"/p/support/traces/{trace_id(1)}/conversation/").text
    form = {"name": "d", "metadata": "feedback", "history": "on", "copy_input": "on", "copy_output": "on"}
    finish_job(client, client.post(f"/p/support/traces/collect/?trace={trace_id(2)}", form))
    (example,) = api.all("datasets/d/examples/")
    assert example["metadata"] == {"feedback": "bad"}
    assert example["fields"] == {
        "trace": trace_id(2),
        "input": "And the fee?",
        "history": [{"role": "user", "content": "Refund please"}, {"role": "assistant", "content": "Done"}],
        "reference_output": "Waived",
    }


def test_a_stratified_sample_covers_a_rare_value_and_no_trace_is_added_twice(api):
    api.send_spans(*(span(n, attributes={"plan": "rare" if n < 4 else "usual"}) for n in range(1, 101)))
    api.post("traces/collect/", {"dataset": "d", "size": 10, "stratify_by": "plan", "metadata": ["plan"]})
    assert Counter(each["metadata"]["plan"] for each in api.all("datasets/d/examples/")) == {"rare": 3, "usual": 7}
    assert api.post("traces/collect/", {"dataset": "d"})["added"] == 90


def test_a_saved_filter_adds_new_matches_but_not_what_was_removed(api, traces):
    api.post("traces/collect/", {"dataset": "d", "filter": {"where": ["feedback=bad"]}, "every_minutes": 5})
    api.send_spans(*(span(n, attributes={"feedback": word}) for n, word in [(4, "bad"), (5, "good"), (6, "bad")]))
    Trace.objects.update(received_at=0)
    feeds.run_feed(Feed.objects.get().pk)
    api.post("datasets/d/examples/remove/", {"ids": [trace_id(4)]})
    feeds.run_feed(Feed.objects.get().pk)
    assert [row["trace"] for row in api.rows("d")] == [trace_id(2), trace_id(6)]


def test_a_table_becomes_traces_and_an_ambiguous_date_is_asked_about(api, signed_in):
    table = "Question,Answer,Date,stars\nHi,Hello,04/03/2026,5\n"
    assert "could be several dates" in api.upload("traces/upload/", table, "log.csv", 422)["detail"]
    client = signed_in("editor")
    mapping = client.post("/p/support/traces/upload/", {"file": SimpleUploadedFile("log.csv", table.encode())}).url
    form = client.get(mapping).context["form"].initial | {"day_first": "true", "attributes": "stars"}
    finish_job(client, client.post(mapping, form))
    (listed,) = api.all("traces/?where=stars=5")
    trace = api.get(f"traces/{listed['trace_id']}/")
    assert (trace["input"], trace["output"], trace["started_at"]) == ("Hi", "Hello", "2026-03-04T00:00:00Z")
