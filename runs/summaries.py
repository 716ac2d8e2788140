"""A run's figures, each with its n, its interval and what it leaves out."""

from msgspec import Struct

from judges.models import JudgeVersion
from judges.scales import value_label
from runs.models import Run
from runs.statistics import Estimate, bounded_mean, wilson
from runs.totals import Tally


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


def pass_rate(run: Run) -> Rate | None:
    attempts = run.totals.attempts
    return _rate(run, attempts["passed"], attempts["failed"])


def judge_summaries(run: Run) -> list[JudgeSummary]:
    return [_summary(run, version, run.totals.judges[version.pk]) for version in run.judge_versions]


def _summary(run: Run, version: JudgeVersion, tally: Tally) -> JudgeSummary:
    spec, mean, values = version.spec, None, {}
    if spec.score_type != "numeric":
        values = {label: tally.values.get(label, 0) for label in map(value_label, spec.choices)}
    elif n := tally.states.get("scored", 0):
        variance = max(0.0, tally.sum_of_squares / n - (tally.sum / n) ** 2)
        mean = bounded_mean(tally.sum / n, variance, _independent(run, n), *spec.bounds)
    rate = _rate(run, tally.passed, tally.failed) if spec.has_pass_rule else None
    return JudgeSummary(version, tally.states, values, rate, mean)


def _rate(run: Run, passed: int, failed: int) -> Rate | None:
    n = passed + failed
    return Rate(passed, n, wilson(passed / n, _independent(run, n))) if n else None


def _independent(run: Run, n: int) -> float:
    """Repetitions of an example are not independent, so together they count as one. This errs on the wide side."""
    return max(1, n / run.repetitions)
