"""What there is to say of a finished run beyond its headline figures."""

from collections import Counter
from uuid import UUID

from msgspec import Struct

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
