"""How far people agree with each other."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from itertools import combinations
from typing import Any

from msgspec import Struct

from judges.labeling.models import Label
from judges.labeling.statistics import Agreement, Level, alpha, kappa
from judges.labeling.truth import BY_MODEL, Vote, value_of
from judges.scales import Scale

PAIRS_SHOWN = 45


class Pair(Struct):
    first: str
    second: str
    n: int
    kappa: float | None
    low: float | None
    high: float | None


class People(Struct):
    n: int  # subjects that two or more people labelled
    level: str
    alpha: float | None
    alpha_low: float | None
    alpha_high: float | None
    interval_alpha: float | None
    pairs: list[Pair]


def parts_of(found: Agreement | None) -> tuple[Any, Any, Any]:
    return found[:3] if found else (None, None, None)


def between_people(scale: Scale, subjects: Iterable[list[Vote]]) -> People:
    """Rulings, models' labels and labels given in sight of a verdict are no independent opinions."""
    is_numeric = scale.score_type == "numeric"
    level: Level = (
        "ordinal" if scale.ordered or (is_numeric and scale.step) else "interval" if is_numeric else "nominal"
    )
    patterns: Counter[tuple] = Counter()
    a_label_of: dict[str, int] = {}
    for votes in subjects:
        if len(votes) > 1:
            own = [vote for vote in votes if vote.rater and vote.source != BY_MODEL and not vote.after_verdict]
            patterns[tuple(sorted((vote.rater, vote.value_text) for vote in own))] += 1
            a_label_of.update((vote.rater, vote.pk) for vote in own)
    items: Counter[tuple] = Counter()
    by_pair: dict[tuple[str, str], Counter] = defaultdict(Counter)
    for pattern, count in patterns.items():
        items[tuple(value_of(text) for _, text in pattern)] += count
        for (first, one), (second, other) in combinations(pattern, 2):
            by_pair[first, second][value_of(one), value_of(other)] += count
    order = scale.choices if scale.ordered else ()
    largest = sorted(by_pair, key=lambda pair: -by_pair[pair].total())[:PAIRS_SHOWN]
    names = dict(Label.objects.filter(pk__in=a_label_of.values()).values_list("rater", "annotator"))
    weights: Any = None if level == "nominal" else "quadratic"
    return People(
        sum(count for values, count in items.items() if len(values) > 1),
        level,
        *parts_of(alpha(items, level, order)),
        parts_of(alpha(items, "interval"))[0] if is_numeric else None,
        [
            Pair(names[pair[0]], names[pair[1]], by_pair[pair].total(), *parts_of(kappa(by_pair[pair], weights, order)))
            for pair in sorted(largest)
        ],
    )
