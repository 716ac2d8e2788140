"""A run's headline figures, each with its n, its interval and what it leaves out."""

from django.utils.text import Truncator
from msgspec import Struct

from judges.models import JudgeVersion
from judges.scales import value_label
from runs.models import Run
from runs.states import AGENT_FAILED, AGENT_FAILED_REASON, Outcome
from runs.statistics import Estimate, Moments, bounded_mean, wilson
from runs.totals import Tally

ERROR_LENGTH = 200


class Rate(Struct):
    passed: int
    n: int
    estimate: Estimate


class JudgeSummary(Struct):
    version: JudgeVersion
    states: dict[str, int]
    values: dict[str, int]
    pass_rate: Rate | None
    mean: Estimate | None
    failed_agents: int


def pass_rate(run: Run) -> Rate | None:
    attempts = run.totals.attempts
    return _rate(run, attempts["passed"], attempts["failed"], run.totals.passes)


def agent_trouble(run: Run) -> str | None:
    """How often the agent itself failed, which a low pass rate alone would not tell."""
    count = max(tally.failed_agents for tally in run.totals.judges.values())
    if run.is_active or not count:
        return None
    failed = run.attempts.filter(outcome=Outcome.FAILED, scores__cause=AGENT_FAILED).order_by("pk")
    reason = failed.values_list("scores__reason", flat=True).first() or ""
    error = Truncator(reason.removeprefix(AGENT_FAILED_REASON).partition("\n")[0]).chars(ERROR_LENGTH)
    return f"The agent failed in {count:,} of {run.totals.attempts['total']:,} attempts, first with: {error}"


def judge_summaries(run: Run) -> list[JudgeSummary]:
    return [_summary(run, version, run.totals.judges[version.pk]) for version in run.judge_versions]


def _summary(run: Run, version: JudgeVersion, tally: Tally) -> JudgeSummary:
    spec, mean, values = version.spec, None, {}
    if spec.score_type != "numeric":
        values = {label: tally.values.get(label, 0) for label in map(value_label, spec.choices)}
    elif n := tally.states.get("scored", 0):
        so_far = (_independent(run, n), tally.sum / n, max(0.0, tally.sum_of_squares / n - (tally.sum / n) ** 2))
        count, centre, variance = tally.numbers or so_far
        mean = bounded_mean(count, centre, variance, *spec.bounds)
    rate = _rate(run, tally.passed, tally.failed, tally.passes) if spec.has_pass_rule else None
    return JudgeSummary(version, tally.states, values, rate, mean, tally.failed_agents)


def _rate(run: Run, passed: int, failed: int, by_example: Moments | None) -> Rate | None:
    if not (n := passed + failed):
        return None
    return Rate(passed, n, bounded_mean(*by_example, 0, 1) if by_example else wilson(passed / n, _independent(run, n)))


def _independent(run: Run, n: int) -> float:
    """Until a run completes, an example's repetitions count as one. This errs on the wide side."""
    return max(1, n / run.repetitions)
