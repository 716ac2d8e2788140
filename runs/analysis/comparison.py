"""A run against a baseline, example by example."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from datasets.models import Revision
from judges.models import JudgeVersion
from judgeval_site import bulk, jsontext
from runs.analysis.tables import AgentFigures, Column, Table, table_of
from runs.memos import remembered
from runs.models import Run
from runs.states import Status
from runs.statistics import SIGNIFICANCE, holm, paired

ENOUGH_OVERLAP = 0.5
OVERALL = "Pass rate"


class Metric(Struct):
    name: str
    kind: str  # overall, pass_rate or mean
    n: int
    before: float
    after: float
    change: float
    low: float
    high: float
    lower_bound: float  # one-sided
    gained: int
    lost: int
    p: float
    detectable: float
    # The ids of the baseline's and the run's revisions, the largest change first.
    losses: list[tuple[int, int]]
    gains: list[tuple[int, int]]
    adjusted_p: float = 1
    verdict: str = "inconclusive"  # or higher, or lower


class Comparison(Struct):
    baseline: str
    obstacle: str  # why the runs cannot be compared, and the fix; empty if they can
    shared: int = 0
    added: int = 0
    edited: int = 0
    removed: int = 0
    left_out: int = 0  # shared, but with a judge error in the baseline
    not_compared: list[str] = []  # judges
    metrics: list[Metric] = []
    agent_before: AgentFigures | None = None
    agent_after: AgentFigures | None = None


def counterpart(version: JudgeVersion, other: Run) -> JudgeVersion | None:
    same = (
        each
        for each in other.judge_versions
        if each.judge_id == version.judge_id and each.provider_id == version.provider_id
    )
    return next((each for each in same if each.spec == version.spec), None)


def lacking_in(baseline: Run, run: Run) -> list[JudgeVersion]:
    return [each for each in run.judge_versions if each.kind != "external" and not counterpart(each, baseline)]


def comparable(baseline: Run, run: Run) -> Run:
    """The baseline, or a rescoring of it that has the run's judges."""
    if not lacking_in(baseline, run):
        return baseline
    children = (
        baseline.rescorings.filter(Run.live).exclude(status=Status.CANCELLED).exclude(pk=run.pk).order_by("-created_at")
    )
    return next((child for child in children if not lacking_in(child, run)), baseline)


def compare(run: Run, baseline: Run) -> Comparison:
    baseline = comparable(baseline, run)
    if lacking := lacking_in(baseline, run):
        return Comparison(
            str(baseline.pk), f"The baseline was not scored with {lacking[0]}. Rescore it with this run's judges."
        )
    if unfinished := [each for each in (run, baseline) if each.status != Status.COMPLETED]:
        return Comparison(
            str(baseline.pk), f"The run {unfinished[0].name!r} has not completed: it is {unfinished[0].status}."
        )
    return remembered(run, f"against {baseline.pk}", Comparison, lambda: _compare(run, baseline), baseline.sequence)


def _compare(run: Run, baseline: Run) -> Comparison:
    old, new = table_of(baseline), table_of(run)
    old_places = {example_id: place for place, example_id in enumerate(old.example_ids)}
    common = [(old_places[each], place) for place, each in enumerate(new.example_ids) if each in old_places]
    edited = _edited([pair for pair in common if old.revision_ids[pair[0]] != new.revision_ids[pair[1]]], old, new)
    pairs = [pair for pair in common if pair not in edited] if edited else common
    result = Comparison(
        baseline=str(baseline.pk),
        obstacle="",
        shared=len(pairs),
        added=len(new.example_ids) - len(common),
        edited=len(edited),
        removed=len(old.example_ids) - len(common),
        left_out=sum(old.has_error[before] for before, _ in pairs),
        agent_before=old.agent,
        agent_after=new.agent,
    )
    if (usable := len(pairs) - result.left_out) < ENOUGH_OVERLAP * len(new.example_ids):
        result.obstacle = (
            f"Only {usable:,} of this run's {len(new.example_ids):,} examples were scored unchanged in the baseline. "
            "Run the baseline's agent on the present dataset, and pin that run."
        )
    result.not_compared = [each.judge.name for each in run.judge_versions if not counterpart(each, baseline)]
    found = (
        _metric(name, kind, span, pairs, old, new, *columns)
        for name, kind, span, *columns in _columns(run, baseline, old, new)
    )
    result.metrics = [metric for metric in found if metric]
    for kind in ("overall", "pass_rate", "mean"):
        family = [metric for metric in result.metrics if metric.kind == kind]
        for metric, adjusted in zip(family, holm([each.p for each in family]), strict=True):
            metric.adjusted_p = adjusted
            if adjusted < SIGNIFICANCE:
                metric.verdict = "higher" if metric.change > 0 else "lower"
    return result


def _columns(run: Run, baseline: Run, old: Table, new: Table) -> Iterator[tuple[Any, ...]]:
    # An attempt's outcome means the same in both only if the same judges decide it.
    deciding = [[each for each in one.judge_versions if each.spec.has_pass_rule] for one in (run, baseline)]
    is_alike = len(deciding[0]) == len(deciding[1]) and all(counterpart(each, baseline) for each in deciding[0])
    if is_alike and run.pass_condition == baseline.pass_condition:
        yield OVERALL, "overall", 1, old.overall, new.overall
    for version in run.judge_versions:
        if other := counterpart(version, baseline):
            if version.pk in new.judge_passes:
                yield version.judge.name, "pass_rate", 1, old.judge_passes[other.pk], new.judge_passes[version.pk]
            if version.pk in new.judge_numbers:
                low, high = version.spec.bounds
                yield version.judge.name, "mean", high - low, old.judge_numbers[other.pk], new.judge_numbers[version.pk]


def _metric(
    name: str,
    kind: str,
    span: float,
    pairs: list[tuple[int, int]],
    old: Table,
    new: Table,
    before: Column,
    after: Column,
) -> Metric | None:
    rows = [
        (now - then, then, i, j) for i, j in pairs if (then := before[i]) is not None and (now := after[j]) is not None
    ]
    found = paired(Counter([row[0] for row in rows]), span)
    if found is None:
        return None
    mean = sum([row[1] for row in rows]) / found.n
    moved = sorted((row for row in rows if abs(row[0]) > 1e-12), key=lambda row: -abs(row[0]))
    losses, gains = (
        [(old.revision_ids[i], new.revision_ids[j]) for change, _, i, j in moved if change * sign > 0]
        for sign in (-1, 1)
    )
    return Metric(
        name=name,
        kind=kind,
        n=found.n,
        before=mean,
        after=mean + found.change.value,
        change=found.change.value,
        low=found.change.low,
        high=found.change.high,
        lower_bound=found.lower_bound,
        gained=found.better,
        lost=found.worse,
        p=found.p,
        detectable=found.detectable,
        losses=losses,
        gains=gains,
    )


def _edited(pairs: list[tuple[int, int]], old: Table, new: Table) -> set[tuple[int, int]]:
    """A change to metadata, or a new field, edits nothing that the baseline's agent or judges saw."""
    edited = set()
    for chunk in bulk.chunks(pairs, 2000):
        ids = [(old.revision_ids[before], new.revision_ids[after]) for before, after in chunk]
        fields = dict(Revision.objects.filter(pk__in={pk for pair in ids for pk in pair}).values_list("pk", "fields"))
        for pair, (then, now) in zip(chunk, ids, strict=True):
            if jsontext.canonical(fields[then]) != jsontext.canonical(
                {name: fields[now].get(name) for name in fields[then]}
            ):
                edited.add(pair)
    return edited
