"""What there is to say of a finished run beyond its headline figures."""

from collections import Counter
from uuid import UUID

from django.db.models import Count, F
from msgspec import Struct

from judges.models import JudgeVersion
from judges.scales import value_label
from runs.analysis.tables import AgentFigures, table_of
from runs.memos import remembered
from runs.models import Run
from runs.statistics import Estimate, bounded_mean, pass_chances, wilson

FLAKY_LISTED = 50
LARGEST_K = 10


class AtK(Struct):
    k: int
    n: int
    pass_at_k: float  # at least one of k attempts passes
    pass_hat_k: float  # all k pass


class Flaky(Struct):
    example_id: str
    passed: int
    of: int


class Slice(Struct):
    key: str
    value: str
    n: int  # examples
    pass_rate: float
    low: float
    high: float


class Summary(Struct):
    at_k: list[AtK]
    flaky_count: int
    flaky: list[Flaky]
    slices: list[Slice]  # the worst first
    agent: AgentFigures


def summary_of(run: Run) -> Summary:
    return remembered(run, "summary", Summary, lambda: _summarise(run))


def prepare(run_id: UUID) -> None:
    summary_of(Run.objects.get(pk=run_id))


def _summarise(run: Run) -> Summary:
    table = table_of(run)
    tallies = Counter(zip(table.passes, table.decided, strict=True))
    at_k = [
        AtK(k, *found) for k in range(1, min(run.repetitions, LARGEST_K) + 1) if (found := pass_chances(tallies, k))
    ]
    flaky = [
        Flaky(*row) for row in zip(table.example_ids, table.passes, table.decided, strict=True) if 0 < row[1] < row[2]
    ]
    slices = [Slice(key, value, sum(row[2] for row in rows), *_rate(rows)) for key, value, rows in table.slices]
    flaky.sort(key=lambda each: abs(each.passed / each.of - 0.5))
    return Summary(
        at_k, len(flaky), flaky[:FLAKY_LISTED], sorted(slices, key=lambda each: (each.pass_rate, -each.n)), table.agent
    )


def _rate(rows: list[tuple[int, int, int]]) -> Estimate:
    n = sum(count for *_, count in rows)
    mean = sum(count * passes / decided for passes, decided, count in rows) / n
    if all(decided == 1 for _, decided, _ in rows):
        return wilson(mean, n)
    return bounded_mean(
        n, mean, sum(count * (passes / decided - mean) ** 2 for passes, decided, count in rows) / n, 0, 1
    )


class CrossTable(Struct):
    rows: list[str]
    columns: list[str]
    counts: list[list[int]]


def cross_table(run: Run, first: JudgeVersion, second: JudgeVersion) -> CrossTable:
    """How often each verdict of one judge meets each of another. A fine numeric scale is shown in tenths."""
    both = run.scores.filter(version=first, attempt__scores__version=second)
    pairs = both.values_list("state", "value", F("attempt__scores__state"), F("attempt__scores__value")).annotate(
        n=Count("pk")
    )
    counts: Counter[tuple] = Counter()
    for state, value, other_state, other_value, count in pairs:
        counts[_heading(first, state, value), _heading(second, other_state, other_value)] += count
    rows, columns = (sorted({key[side] for key in counts}) for side in (0, 1))
    return CrossTable(
        [row[1] for row in rows],
        [each[1] for each in columns],
        [[counts[row, each] for each in columns] for row in rows],
    )


def _heading(version: JudgeVersion, state: str, value: object) -> tuple[float, str]:
    spec = version.spec
    if value is None:
        return float("inf"), state.replace("_", " ")
    if not isinstance(value, str | bool) and isinstance(value, int | float):
        low, high = spec.bounds
        near = value if spec.choices else round(low + round(10 * (value - low) / (high - low)) * (high - low) / 10, 10)
        return near, f"{'' if spec.choices else '≈'}{value_label(near)}"
    return spec.choices.index(value), value_label(value)  # type: ignore[arg-type]
