"""Whether a run is good enough to ship."""

from collections.abc import Iterator

from msgspec import Struct

from judgeval_site.facets import having, parse_facet
from judgeval_site.fields import storable
from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import dollars, percent
from runs import summaries
from runs.alignment.correction import corrected_rate
from runs.analysis.comparison import comparable, compare
from runs.analysis.summary import summary_of
from runs.criteria import Gate, Threshold
from runs.models import Run, TestConfig
from runs.states import Outcome, Purpose, Status
from runs.statistics import SIGNIFICANCE

# The first of these that any criterion has is the gate's.
OUTCOMES = ("fail", "incomplete", "inconclusive", "pass")
RUNS_SEARCHED = 50
NO_BASELINE = "No baseline"
NO_BRANCH_ADVICE = "Pin a run on its page, or give the test config a baseline branch."


class Criterion(Struct):
    name: str
    outcome: str
    detail: str


class Decision(Struct):
    outcome: str
    reason: str
    blocks: bool = True
    criteria: list[Criterion] = []
    baseline: str | None = None
    detectable_change: float | None = None
    waiting: bool = False  # asking again later may give another answer


def decide(run: Run, baseline: Run | None = None) -> Decision:
    """A baseline that is given is checked for regressions, whatever the run's own gate says."""
    gate = shaped(run.gate, Gate)
    if run.status != Status.COMPLETED:
        return Decision(
            "incomplete", f"The run has not completed: it is {run.status}. {run.error}".strip(), waiting=run.is_active
        )
    if errors := run.totals.counts["error"]:
        return Decision("incomplete", f"{errors:,} of the scores ended in an error, or are missing.")
    decision = Decision(
        "inconclusive",
        "The gate has no criteria.",
        criteria=[*_thresholds(run, gate), *_must_pass(run, gate), *_ceilings(run, gate)],
    )
    if baseline or gate.no_regression:
        decision.criteria += _regressions(run, baseline or run.baseline, gate, decision)
    if decision.criteria:
        decision.outcome = min((each.outcome for each in decision.criteria), key=OUTCOMES.index)
        decision.reason = " ".join(each.detail for each in decision.criteria if each.outcome == decision.outcome)
        decision.blocks = decision.outcome != "pass" and (
            decision.outcome != "inconclusive" or gate.inconclusive_blocks
        )
    return decision


def current_baseline(config: TestConfig) -> Run | None:
    """The pinned run, else the latest passing one of the followed branch. Its first run needs only not to fail."""
    if config.baseline or not config.baseline_branch:
        return config.baseline
    runs = config.runs.filter(
        git_branch=config.baseline_branch, status=Status.COMPLETED, purpose=Purpose.TEST, parent=None
    )
    for run in runs.order_by("-created_at")[:RUNS_SEARCHED]:
        criteria = (decision := decide(run)).criteria
        if decision.outcome != "incomplete" and all(
            each.outcome == "pass" or each.name == NO_BASELINE for each in criteria
        ):
            return run
    # None has passed lately, so the one that they were all measured against still stands.
    latest = runs.order_by("-created_at").first()
    return latest.baseline if latest else None


def _limit(name: str, value: float | None, limit: float, shown: str, is_floor: bool = True) -> Criterion:
    if value is None:
        return Criterion(name, "incomplete", f"{name} is not known for every attempt, so it cannot be checked.")
    is_met = value >= limit - 1e-12 if is_floor else value <= limit + 1e-12
    return Criterion(name, "pass" if is_met else "fail", f"{name}: {shown}.")


def _thresholds(run: Run, gate: Gate) -> Iterator[Criterion]:
    if gate.min_pass_rate is not None:
        # Over all attempts, because one that no judge applied to did not pass.
        passed, total = run.totals.attempts["passed"], run.totals.attempts["total"]
        shown = (
            f"{passed:,} of {total:,} ({percent(passed / total)}), and the gate asks for {percent(gate.min_pass_rate)}"
        )
        yield _limit("Pass rate", passed / total, gate.min_pass_rate, shown)
    judges = summaries.judge_summaries(run)
    for name, threshold in gate.judges.items():
        named = [each for each in judges if each.version.judge.name == name]
        if not named:
            yield Criterion(name, "incomplete", f"The gate names {name!r}, and no judge of this run has that name now.")
        for judge in named:
            yield from _judge_thresholds(run, name, judge, threshold)


def _judge_thresholds(run: Run, name: str, judge: summaries.JudgeSummary, threshold: Threshold) -> Iterator[Criterion]:
    if (least := threshold.min_pass_rate) is not None:
        rate = judge.pass_rate.estimate.value if judge.pass_rate else None
        yield _limit(f"{name}'s pass rate", rate, least, f"{percent(rate)}, and the gate asks for {percent(least)}")
    for limit, is_floor in ((threshold.min_mean, True), (threshold.max_mean, False)):
        if limit is not None and judge.failed_agents:
            yield Criterion(
                f"{name}'s mean",
                "fail",
                f"{name}'s mean leaves out {judge.failed_agents:,} attempts in which the agent failed.",
            )
        elif limit is not None:
            mean = judge.mean.value if judge.mean else None
            shown = f"{mean or 0:.3g}, and the gate asks for at {'least' if is_floor else 'most'} {limit:g}"
            yield _limit(f"{name}'s mean", mean, limit, shown, is_floor)
    if (least := threshold.min_corrected_rate) is not None:
        title, found = f"{name}'s corrected rate", corrected_rate(run, judge.version)
        if found.low is None or found.high is None:
            yield Criterion(title, "incomplete", f"{title} is withheld. {found.note}")
        else:
            outcome = "pass" if found.low >= least else "fail" if found.high < least else "inconclusive"
            yield Criterion(
                title,
                outcome,
                f"{title} is {percent(found.low)} to {percent(found.high)}, and the gate asks for {percent(least)}.",
            )


def _must_pass(run: Run, gate: Gate) -> Iterator[Criterion]:
    if not (gate.must_pass or gate.must_pass_where):
        return
    wanted = set(map(storable, gate.must_pass))
    if gate.must_pass_where:
        marked = run.dataset_version.revisions().filter(having(parse_facet(gate.must_pass_where)))
        wanted |= set(marked.values_list("example_id", flat=True))
    outcomes = [row for row in run.attempts.values_list("revision__example_id", "outcome") if row[0] in wanted]
    if failing := sorted({example for example, outcome in outcomes if outcome != Outcome.PASSED}):
        yield Criterion(
            "Must pass", "fail", f"{len(failing):,} of the must-pass examples did not: {', '.join(failing[:10])}."
        )
    elif absent := sorted(wanted - {example for example, _ in outcomes}) or ([] if wanted else [gate.must_pass_where]):
        yield Criterion("Must pass", "incomplete", f"This run lacks must-pass examples: {', '.join(absent[:10])}.")
    else:
        yield Criterion("Must pass", "pass", f"All {len(wanted):,} must-pass examples passed.")


def _ceilings(run: Run, gate: Gate) -> Iterator[Criterion]:
    if gate.max_mean_cost is None and gate.max_p95_seconds is None:
        return
    agent = summary_of(run).agent
    if (most := gate.max_mean_cost) is not None:
        cost = agent.mean_cost if agent.priced == agent.traces else None
        yield _limit(
            "The agent's cost", cost, most, f"{dollars(cost)} an attempt, and the ceiling is {dollars(most)}", False
        )
    if (most := gate.max_p95_seconds) is not None:
        seconds = agent.p95_seconds if agent.timed == agent.traces else None
        yield _limit(
            "The agent's latency", seconds, most, f"{seconds or 0:.3g} s at p95, and the ceiling is {most:g} s", False
        )


def _regressions(run: Run, baseline: Run | None, gate: Gate, decision: Decision) -> Iterator[Criterion]:
    if baseline is None:
        branch = run.config and run.config.baseline_branch
        advice = f"A run on {branch} that does not fail becomes it." if branch else NO_BRANCH_ADVICE
        yield Criterion(NO_BASELINE, "inconclusive", f"There is no baseline yet. {advice}")
        return
    comparison, decision.baseline = compare(run, baseline), str(baseline.pk)
    metrics = [metric for metric in comparison.metrics if metric.kind == "pass_rate"]
    if comparison.obstacle or not metrics:
        decision.waiting = comparable(baseline, run).is_active
        yield Criterion(
            "No regression", "incomplete", comparison.obstacle or "No judge has decided an example in both runs."
        )
        return
    decision.detectable_change = max(metric.detectable for metric in metrics)
    for name in comparison.not_compared:
        yield Criterion(f"No regression in {name}", "inconclusive", f"{name} has no scores in the baseline.")
    for metric in metrics:
        change = (
            f"{metric.name} changed by {100 * metric.change:+.1f} "
            f"points ({metric.gained:,} gained, {metric.lost:,} lost)"
        )
        bound, tolerated = f"{max(0, -100 * metric.lower_bound):.1f}", f"{100 * gate.tolerated_drop:g}"
        details = {
            "fail": f"{change}, which is more than noise (p = {metric.adjusted_p:.2g}).",
            "pass": f"{change}, and a drop of {tolerated} points is ruled out.",
            "inconclusive": f"{change}. A drop of up to {bound} points is possible, and {tolerated} are tolerated.",
        }
        outcome = regression_outcome(metric.change, metric.adjusted_p, metric.lower_bound, gate.tolerated_drop)
        yield Criterion(f"No regression in {metric.name}", outcome, details[outcome])


def regression_outcome(change: float, adjusted_p: float, lower_bound: float, tolerated_drop: float) -> str:
    if change < 0 and adjusted_p < SIGNIFICANCE:
        return "fail"
    return "pass" if lower_bound > -tolerated_drop else "inconclusive"
