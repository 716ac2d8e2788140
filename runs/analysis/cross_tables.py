"""One judge's verdicts against another's, in the same run."""

from collections import Counter

from django.db.models import Count, F
from msgspec import Struct

from judges.models import JudgeVersion
from judges.scales import value_label
from runs.models import Run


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
