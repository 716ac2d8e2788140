"""A run boiled down to one row an example. Summaries, comparisons and gates all read this."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import lru_cache

from django.db.models.functions import Length
from msgspec import Struct

from datasets.traces.intake import TOOL
from datasets.traces.models import Trace
from judgeval_site import bulk, jsontext
from judgeval_site.facets import Facet
from judgeval_site.fields import TextOf
from runs.memos import remembered
from runs.models import Run
from runs.states import Outcome
from runs.statistics import percentile

Column = list[float | None]  # an example's mean over its repetitions; None where nothing was decided
TRACES_PER_QUERY = 5000
LENGTH_STEPS = (100, 300, 1000, 3000, 10_000)


class AgentFigures(Struct):
    """Of the agent's own traces, apart from what judging took."""

    traces: int = 0
    timed: int = 0
    p50_seconds: float | None = None
    p95_seconds: float | None = None
    p99_seconds: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    priced: int = 0
    mean_cost: float | None = None  # over those that are priced


class Table(Struct):
    example_ids: list[str]
    revision_ids: list[int]
    passes: list[int]
    decided: list[int]
    has_error: list[bool]
    judge_passes: dict[int, Column]  # by the id of a judge version
    judge_numbers: dict[int, Column]
    # For each facet, of its attempts: how many examples had each number of passes and of decided attempts.
    slices: list[tuple[str, str, list[tuple[int, int, int]]]]
    agent: AgentFigures

    @property
    def overall(self) -> Column:
        return [
            passes / decided if decided else None for passes, decided in zip(self.passes, self.decided, strict=True)
        ]


def table_of(run: Run) -> Table:
    return remembered(run, "table", Table, lambda: _build(run))


def _build(run: Run) -> Table:
    columns = (
        "pk",
        "revision",
        "revision__example_id",
        "outcome",
        "trace_id",
        TextOf("revision__facets"),
        Length("revision__fields"),
    )
    attempts = bulk.rows(run.attempts.order_by("pk").values_list(*columns))
    traces = _traces(run, (row[4] for row in attempts if row[4]))
    places = {revision: place for place, revision in enumerate(dict.fromkeys(row[1] for row in attempts))}
    ids, passes, decided = [""] * len(places), [0] * len(places), [0] * len(places)
    # Attempts with the same facets are counted together first, since most share theirs.
    groups: dict[tuple, Counter[tuple[int, bool]]] = defaultdict(Counter)
    passed, failed = Outcome.PASSED.value, Outcome.FAILED.value
    for _, revision, example_id, outcome, trace_id, facets, length in attempts:
        ids[place := places[revision]] = example_id
        if outcome in (passed, failed):
            passes[place] += outcome == passed
            decided[place] += 1
            tools, input_length = traces[trace_id][:2] if trace_id in traces else ((), 0)
            groups[facets, tools, _length_band(input_length or length)][place, outcome == passed] += 1
    table = Table(
        ids, list(places), passes, decided, [False] * len(ids), {}, {}, _slices(run, groups), _agent(traces.values())
    )
    _add_judges(run, table, {row[0]: places[row[1]] for row in attempts})
    return table


def _traces(run: Run, trace_ids: Iterable[str]) -> dict[str, tuple]:
    found = {}
    columns = ("trace_id", TextOf("facets"), "input_length", "duration_ns", "input_tokens", "output_tokens", "cost")
    for chunk in bulk.chunks(set(trace_ids), TRACES_PER_QUERY):
        for trace_id, facets, *figures in bulk.rows(
            Trace.objects.within(run.project_id).filter(trace_id__in=chunk).values_list(*columns)
        ):
            found[trace_id] = (_tools_in(facets), *figures)
    return found


@lru_cache(maxsize=1024)
def _tools_in(facets: str) -> tuple[str, ...]:
    return tuple(sorted(value for key, value in jsontext.loads(facets) if key == TOOL))


@lru_cache(maxsize=4096)
def _length_band(length: int) -> str:
    low = max(each for each in (0, *LENGTH_STEPS) if each <= length)
    high = [each for each in LENGTH_STEPS if each > length]
    return f"{low:,} to {high[0] - 1:,} characters" if high else f"{low:,} characters or more"


def _slices(
    run: Run, groups: dict[tuple, Counter[tuple[int, bool]]]
) -> list[tuple[str, str, list[tuple[int, int, int]]]]:
    by_facet: dict[Facet, Counter[tuple[int, bool]]] = defaultdict(Counter)
    sliceable = run.dataset_version.slices
    for (facets, tools, band), counts in groups.items():
        own = [(key, value) for key, value in jsontext.loads(facets) if sliceable.get(key)]
        for facet in [*own, *(("tool used", name) for name in tools), ("input length", band)]:
            by_facet[facet].update(counts)
    slices = []
    for facet, counts in by_facet.items():
        examples = {place for place, _ in counts}
        tallies = Counter(
            (won := counts.get((place, True), 0), won + counts.get((place, False), 0)) for place in examples
        )
        slices.append((*facet, [(*key, count) for key, count in tallies.items()]))
    return slices


def _agent(traces: Iterable[tuple]) -> AgentFigures:
    rows = list(traces)
    # A plain output that was posted has no duration, which is not the same as a short one.
    seconds = sorted(row[2] / 1e9 for row in rows if row[2])
    given, output, costs = ([row[column] for row in rows if row[column] is not None] for column in (3, 4, 5))
    p50, p95, p99 = (percentile(seconds, share) if seconds else None for share in (0.5, 0.95, 0.99))
    return AgentFigures(
        traces=len(rows),
        timed=len(seconds),
        p50_seconds=p50,
        p95_seconds=p95,
        p99_seconds=p99,
        input_tokens=sum(given) if given else None,
        output_tokens=sum(output) if output else None,
        priced=len(costs),
        mean_cost=sum(costs) / len(costs) if costs else None,
    )


def _add_judges(run: Run, table: Table, places: dict[int, int]) -> None:
    for version in run.judge_versions:
        scores = bulk.rows(
            run.scores.filter(version=version).values_list("attempt", "passed", TextOf("value"), "state")
        )
        for attempt, *_, state in scores:
            if state == "error":
                table.has_error[places[attempt]] = True
        if version.spec.has_pass_rule:
            table.judge_passes[version.pk] = _means(len(table.passes), ((places[row[0]], row[1]) for row in scores))
        if version.spec.score_type == "numeric":
            table.judge_numbers[version.pk] = _means(len(table.passes), ((places[row[0]], row[2]) for row in scores))


def _means(size: int, values: Iterable[tuple[int, object]]) -> Column:
    sums, counts = [0.0] * size, [0] * size
    for place, value in values:
        if value is not None:
            sums[place] += float(value)  # type: ignore[arg-type]
            counts[place] += 1
    return [total / count if count else None for total, count in zip(sums, counts, strict=True)]
