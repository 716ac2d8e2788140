"""Summaries, comparisons and the gate."""

import csv
import io
import random
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runs.gates import OUTCOMES, regression_outcome
from runs.statistics import holm, mcnemar, paired
from tests.support.samples import (
    OUTPUT_IS_YES,
    answers,
    needs_reference_data,
    numbered_answers,
    recorded,
    reference_rows,
    span,
    trace_id,
)


def outputs(*passes):
    return [{"example_id": str(n), "output": "yes" if each else "no"} for n, each in enumerate(passes, 1)]


def gate_of(api, run, query=""):
    return api.get(f"runs/{run['id']}/gate/{query}")


def metric(api, run, baseline):
    return api.get(f"runs/{run['id']}/comparison/?baseline={baseline['id']}")["metrics"][0]


@needs_reference_data
def test_tau_bench_gives_its_published_pass_hat_k(api, signed_in):
    api.config([{"_id": n, "task": n} for n in range(50)], OUTPUT_IS_YES)
    rows = reference_rows("agents/tau-airline-gpt4o.jsonl")
    run = api.run(
        repetitions=4,
        attempts=[
            {"example_id": str(r["task_id"]), "repetition": r["trial"] + 1, "output": "yes" if r["reward"] else "no"}
            for r in rows
        ],
    )
    summary = api.get(f"runs/{run['id']}/summary/")
    assert [round(each["pass_hat_k"], 3) for each in summary["at_k"]] == [0.420, 0.273, 0.220, 0.200]
    assert ([round(each["pass_at_k"], 4) for each in summary["at_k"]], summary["flaky_count"]) == (
        [0.42, 0.5667, 0.66, 0.72],
        26,
    )
    assert (run["pass_rate"]["high"] - run["pass_rate"]["low"]) / 2 == pytest.approx(1.96 * 0.0522, abs=0.005)
    assert "27.3%" in signed_in("viewer").get(f"{run['url']}summary/").text


@needs_reference_data
def test_the_two_gsm8k_runs_give_their_paired_counts_and_p(api):
    rows = reference_rows("agents/gsm8k-two-models.jsonl")
    api.config(numbered_answers(len(rows)), OUTPUT_IS_YES)
    before, after = (
        api.run(attempts=outputs(*(row[f"{name}_correct"] for row in rows))) for name in ("finetuning", "verification")
    )
    found = metric(api, after, before)
    assert (found["gained"], found["lost"], found["verdict"], f"{found['p']:.4e}") == (360, 76, "higher", "2.8914e-45")


@pytest.mark.parametrize(
    ("better", "worse", "p", "outcome"),
    [(10, 30, 0.002221, "fail"), (0, 2, 0.5, "inconclusive"), (30, 10, 0.002221, "pass")],
)
def test_a_paired_test_decides_the_regression_gate(api, signed_in, better, worse, p, outcome):
    api.config(numbered_answers(174), OUTPUT_IS_YES, gate={"no_regression": True})
    same = [True] * (174 - better - worse)
    before = api.run(attempts=outputs(*[False] * better, *[True] * worse, *same))
    api.patch("test-configs/config/", {"baseline": before["id"]})
    after = api.run(attempts=outputs(*[True] * better, *[False] * worse, *same))
    decision = gate_of(api, after)
    assert (round(metric(api, after, before)["p"], 6), decision["outcome"], decision["blocks"]) == (
        p,
        outcome,
        outcome != "pass",
    )
    assert 0.03 < decision["detectable_change"] < 0.12
    assert "<del>yes</del><ins>no</ins>" in signed_in("viewer").get(f"{after['url']}compare/").text


def test_one_example_that_passes_7_of_10(api):
    api.config(answers("a"), OUTPUT_IS_YES)
    run = api.run(repetitions=10, attempts=[outputs(n <= 7)[0] | {"repetition": n} for n in range(1, 11)])
    third = api.get(f"runs/{run['id']}/summary/")["at_k"][2]
    assert (round(third["pass_hat_k"], 4), round(third["pass_at_k"], 4)) == (0.2917, 0.9917)


@pytest.mark.parametrize(
    ("lost", "judges", "outcome", "least", "most"),
    [
        (0.175, 1, "fail", 0.9, 1),
        (0.1, 1, "fail", 0, 0.05),
        (0.1, 5, "fail", 0, 0.05),
        (0.1, 1, "pass", 0.8, 1),
        (0.1, 2, "pass", 0.8, 1),
    ],
)
def test_the_gate_catches_a_real_drop_and_lets_noise_through(lost, judges, outcome, least, most):
    """With 200 examples, of which 20% differ between the runs."""
    chance, count = random.Random(7), 0
    for _ in range(1000):
        found = [paired(Counter(chance.choices([-1, 1, 0], [lost, 0.2 - lost, 0.8], k=200))) for _ in range(judges)]
        verdicts = {
            regression_outcome(each.change.value, p, each.lower_bound, 0.1)
            for each, p in zip(found, holm([each.p for each in found]), strict=True)
        }
        count += min(verdicts, key=OUTCOMES.index) == outcome
    assert least <= count / 1000 <= most


@given(st.integers(0, 40), st.integers(0, 40), st.integers(1, 40))
def test_a_paired_difference_is_symmetric_and_lies_in_its_interval(better, worse, same):
    one, other = paired({1: better, -1: worse, 0: same}), paired({1: worse, -1: better, 0: same})
    assert one.p == other.p == mcnemar(better, worse) and one.change.low == pytest.approx(-other.change.high)
    assert one.change.low <= one.lower_bound <= one.change.value <= one.change.high and one.change.low < one.change.high


def test_the_baseline_follows_the_branch_and_is_rescored_when_a_judge_changes(api):
    api.config(
        numbered_answers(10), OUTPUT_IS_YES, gate={"no_regression": True, "min_pass_rate": 0.5}, baseline_branch="main"
    )
    first = api.run(attempts=outputs(*[True] * 10), git_branch="main")
    assert gate_of(api, first)["outcome"] == "inconclusive"
    assert gate_of(api, api.run(attempts=outputs(*[False] * 10), git_branch="main"))["outcome"] == "fail"
    api.patch("judges/config 1/", {"rule": {"type": "contains", "expected": "ye"}})
    run = api.run(attempts=outputs(*[False] * 8, True, True), git_branch="idea")
    found = api.get(f"runs/{run['id']}/comparison/")
    assert run["baseline"] == first["id"] == api.get(f"runs/{found['baseline']}/")["rescores"]
    assert found["metrics"][1]["lost"] == 8


def test_changed_examples_are_counted_and_too_little_overlap_is_incomplete(api):
    api.config(numbered_answers(4), OUTPUT_IS_YES)
    before = api.run(attempts=outputs(*[True] * 4))
    edits = [
        {"_id": 1, "answer": "new"},
        {"_id": 2, "answer": "new"},
        {"_id": 3, "answer": "answer 3", "_metadata": {"a": 1}},
        {"_id": 5, "answer": "x"},
    ]
    api.post("datasets/config/examples/", {"examples": edits})
    api.post("datasets/config/examples/remove/", {"ids": ["4"]})
    after = api.run(attempts=[{"example_id": each, "output": "yes"} for each in "1235"])
    found = api.get(f"runs/{after['id']}/comparison/?baseline={before['id']}")
    assert [found[key] for key in ("shared", "added", "edited", "removed")] == [1, 1, 2, 1]
    decision = gate_of(api, after, f"?baseline={before['id']}")
    assert decision["outcome"] == "incomplete" and "pin that run" in decision["reason"]


@pytest.mark.parametrize(
    ("gate", "outcome"),
    [
        ({}, "inconclusive"),
        ({"min_pass_rate": 0.5}, "pass"),
        ({"judges": {"config 1": {"min_pass_rate": 0.6}}}, "fail"),
        ({"must_pass": ["1"]}, "pass"),
        ({"must_pass": ["9"]}, "incomplete"),
        ({"must_pass_where": "critical=true"}, "fail"),
        ({"max_p95_seconds": 2}, "fail"),
        ({"max_p95_seconds": 3}, "pass"),
        ({"max_mean_cost": 1}, "incomplete"),
    ],
)
def test_each_criterion(api, gate, outcome):
    api.config([*answers("a"), {"_id": 2, "answer": "b", "_metadata": {"critical": True}}], OUTPUT_IS_YES, gate=gate)
    api.send_spans(span(1, output="yes", **{"usage.total_cost_usd": 0.1}), span(2, end=3, output="no"))
    run = api.run(attempts=[{"example_id": str(n), "trace_id": trace_id(n)} for n in (1, 2)])
    assert gate_of(api, run)["outcome"] == outcome


def test_slices_cross_tables_pass_conditions_and_export(api, signed_in):
    rows = [{"a": n < 3, "b": n < 1, "_metadata": {"half": n // 2}} for n in range(4)]
    api.config(rows, recorded("a"), recorded("b"), pass_condition={"require": "any"})
    run = api.run()
    slices = api.get(f"runs/{run['id']}/summary/")["slices"]
    assert [(each["key"], each["pass_rate"]) for each in slices] == [("half", 0.5), ("input length", 0.75), ("half", 1)]
    table = api.get(f"runs/{run['id']}/cross-table/?rows=config 1&columns=config 2")
    assert table == {"rows": ["Yes", "No"], "columns": ["Yes", "No"], "counts": [[1, 2], [0, 1]]}
    exported = csv.DictReader(io.StringIO(api.download(f"runs/{run['id']}/export/?as=csv").decode("utf-8-sig")))
    assert [row["_config 2 v0.0"] for row in exported] == ["true", "false", "false", "false"]
    assert len(signed_in("viewer").get(f"{run['url']}?where=half=1").context["rows"]) == 2


def test_a_judge_is_added_to_a_finished_run_without_the_agent(api):
    api.config(numbered_answers(2), OUTPUT_IS_YES)
    run = api.run(attempts=outputs(True, False))
    api.post("judges/", {"name": "Short", "rule": {"type": "length", "at_most": 2}})
    child = api.finish(api.post(f"runs/{run['id']}/rescore/", {"judges": ["config 1", "Short"]}))
    assert [score["value"] for score in api.scores(child)] == [True, False, False, True]
    assert [each["trace_id"] for each in api.attempts(child)] == [each["trace_id"] for each in api.attempts(run)]
