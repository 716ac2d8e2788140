"""Agreement beyond chance, with 95% intervals.

Everything works from counts of equal rows, so the time follows the number of different rows. The intervals
come from each row's influence on the figure (the delta method), which for kappa is the usual large-sample
interval of Fleiss, Cohen and Everitt.
"""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, Literal, NamedTuple

Z = NormalDist().inv_cdf(0.975)
ROUNDING_NOISE = 1e-9

Level = Literal["nominal", "ordinal", "interval"]
Weights = Literal["linear", "quadratic"] | None


class Agreement(NamedTuple):
    value: float
    low: float
    high: float
    n: int


def kappa(pairs: Mapping[tuple[Any, Any], int], weights: Weights = None, order: Sequence = ()) -> Agreement | None:
    """Cohen's kappa, from how often each pair of two raters' values occurs. None where it is undefined.

    Weights measure distance along `order`, the whole scale. Without one, the values are numbers.
    """
    places = {value: place for place, value in enumerate(order)} if weights else {}
    cells = [(places.get(a, a), places.get(b, b), count) for (a, b), count in pairs.items() if count]
    firsts: Counter = Counter()
    seconds: Counter = Counter()
    for a, b, count in cells:
        firsts[a] += count
        seconds[b] += count
    if len(firsts.keys() | seconds.keys()) < 2:
        return None
    n = firsts.total()
    to_seconds, to_firsts = _mean_distances(firsts, seconds, weights), _mean_distances(seconds, firsts, weights)
    observed = sum(count * _distance(a, b, weights) for a, b, count in cells) / n
    expected = sum(count * to_seconds[a] for a, count in firsts.items()) / n
    if not expected:
        return None
    ratio = observed / expected
    squares = sum(
        count * (_distance(a, b, weights) - ratio * (to_seconds[a] + to_firsts[b]) + observed) ** 2
        for a, b, count in cells
    )
    return _agreement(1 - ratio, math.sqrt(squares) / (n * expected), n, firsts, seconds)


def alpha(items: Mapping[tuple, int], level: Level = "nominal", order: Sequence = ()) -> Agreement | None:
    """Krippendorff's alpha, from how many items got each tuple of values. None where it is undefined.

    Items with one value are left out of the figure and its `n`. Ordinal values are ranked by `order`, or as
    numbers without one.
    """
    rows = [(values, count) for values, count in items.items() if count and len(values) > 1]
    totals: Counter = Counter()
    for values, count in rows:
        for value in values:
            totals[value] += count
    if len(totals) < 2:
        return None
    if level == "ordinal":
        # The ordinal distance between two values is the interval distance between their mid-ranks.
        ranks = mid_ranks(totals, order)
        rows = [(tuple(ranks[value] for value in values), count) for values, count in rows]
        totals = Counter({ranks[value]: count for value, count in totals.items()})
    weights: Weights = None if level == "nominal" else "quadratic"
    labels, n = totals.total(), sum(count for _, count in rows)
    to_all = _mean_distances(totals, totals, weights)
    expected = sum(count * to_all[value] for value, count in totals.items())
    if not expected:
        return None
    within = [_distance_within(values, weights) * (labels - 1) / labels for values, _ in rows]
    ratio = sum(distance * count for distance, (_, count) in zip(within, rows, strict=True)) / expected
    squares = sum(
        count * (distance + ratio * (len(values) * expected / labels - 2 * sum(map(to_all.__getitem__, values)))) ** 2
        for distance, (values, count) in zip(within, rows, strict=True)
    )
    return _agreement(1 - ratio, math.sqrt(squares * n / max(n - 1, 1)) / expected, n, totals, totals)


def mid_ranks(counts: Mapping[Any, int], order: Sequence = ()) -> dict[Any, float]:
    """Each value's rank, where equal values share the mean of their ranks."""
    ranks, below = {}, 0
    for value in sorted(counts, key=order.index if order else None):
        ranks[value] = below + (counts[value] + 1) / 2
        below += counts[value]
    return ranks


def _distance(a: Any, b: Any, weights: Weights) -> float:
    if weights is None:
        return a != b
    return abs(a - b) if weights == "linear" else (a - b) ** 2


def _mean_distances(values: Counter, others: Counter, weights: Weights) -> dict[Any, float]:
    """From each of `values` to all the `others`."""
    n = others.total()
    if weights is None:
        return {value: 1 - others[value] / n for value in values}
    if weights == "linear":
        return {value: sum(count * abs(value - other) for other, count in others.items()) / n for value in values}
    mean = sum(count * other for other, count in others.items()) / n
    variance = sum(count * (other - mean) ** 2 for other, count in others.items()) / n
    return {value: (value - mean) ** 2 + variance for value in values}


def _distance_within(values: tuple, weights: Weights) -> float:
    """The sum over an item's ordered pairs of values, each counting 1 / (m - 1)."""
    m = len(values)
    if weights is None:
        return (m * m - sum(count * count for count in Counter(values).values())) / (m - 1)
    mean = sum(values) / m
    return 2 * m * sum((value - mean) ** 2 for value in values) / (m - 1)


def _agreement(value: float, error: float, n: int, firsts: Counter, seconds: Counter) -> Agreement:
    reach = Z * error
    if reach < ROUNDING_NOISE:
        # Rows that all agree would give an interval of no width. Wilson's interval says how common a kind of
        # row can be and still go unseen in n rows.
        chance = sum(count * seconds[each] for each, count in firsts.items()) / (firsts.total() * seconds.total())
        reach = Z**2 / (n + Z**2) / (1 - chance)
    return Agreement(value, min(value, max(-1.0, value - reach)), min(1.0, value + reach), n)
