"""Estimates with their 95% intervals, and tests. docs/statistics.md explains each."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from statistics import NormalDist
from typing import NamedTuple

NORMAL = NormalDist()
Z = NORMAL.inv_cdf(0.975)
Z_ONE_SIDED = NORMAL.inv_cdf(0.95)
Z_POWER = NORMAL.inv_cdf(0.8)
SIGNIFICANCE = 0.05
# With fewer examples than this changing, all the same way, no paired test reaches significance.
FEWEST_FLIPS = 6


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


class Moments(NamedTuple):
    n: int
    mean: float
    variance: float


class Difference(NamedTuple):
    n: int
    better: int
    worse: int
    change: Estimate
    lower_bound: float  # one-sided, at 95%
    p: float
    detectable: float  # the smallest change that would be found 4 times in 5


def moments(values: Iterable[float | None]) -> Moments | None:
    known = [float(value) for value in values if value is not None]
    if not known:
        return None
    mean = math.fsum(known) / len(known)
    return Moments(len(known), mean, math.fsum((value - mean) ** 2 for value in known) / len(known))


def wilson(rate: float, n: float) -> Estimate:
    """Unlike the plain interval, Wilson's keeps some width when every row agrees."""
    centre = (rate + Z**2 / (2 * n)) / (1 + Z**2 / n)
    reach = Z * math.sqrt(rate * (1 - rate) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Estimate(rate, 0.0 if rate == 0 else centre - reach, 1.0 if rate == 1 else centre + reach)


def bounded_mean(
    n: float, mean: float, variance: float, low: float, high: float, added: float = Z**2, z: float = Z
) -> Estimate:
    """For values known to lie from `low` to `high`.

    As in the Agresti-Coull interval, a few made-up values are added at the ends. Without them a few equal values
    would give an interval of no width.
    """
    total = n + added
    centre = (n * mean + added * (low + high) / 2) / total
    spread = n * (variance + (mean - centre) ** 2) + added * ((low - centre) ** 2 + (high - centre) ** 2) / 2
    reach = z * math.sqrt(spread) / total
    return Estimate(mean, max(low, min(mean, centre - reach)), min(high, max(mean, centre + reach)))


def mcnemar(better: int, worse: int) -> float:
    """The exact two-sided p."""
    n = better + worse
    logs = (
        math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1) - n * math.log(2)
        for k in range(min(better, worse) + 1)
    )
    return min(1.0, 2 * math.fsum(map(math.exp, logs)))


def paired(differences: Mapping[float, int], span: float = 1) -> Difference | None:
    """From how many examples changed by each amount, on a scale that is `span` wide."""
    n = sum(differences.values())
    if not n:
        return None
    total = math.fsum(change * count for change, count in differences.items())
    squares = math.fsum(change**2 * count for change, count in differences.items())
    better, worse = (sum(count for change, count in differences.items() if change * sign > 1e-12) for sign in (1, -1))
    if len({round(abs(change), 12) for change in differences} - {0}) <= 1:
        p = mcnemar(better, worse)
    else:
        # Under no change each difference is as likely up as down. No p can be below that of all going one way.
        p = max(math.erfc(abs(total) / math.sqrt(2 * squares)), 2.0 ** (1 - better - worse))
    # One made-up change each way, as in Bonett and Price's interval.
    figures = (n, total / n, max(0, squares / n - (total / n) ** 2), -span, span, 2)
    detectable = max((Z + Z_POWER) * math.sqrt(squares + 2 * span**2) / (n + 2), FEWEST_FLIPS * span / n)
    return Difference(
        n, better, worse, bounded_mean(*figures), bounded_mean(*figures, z=Z_ONE_SIDED).low, p, min(detectable, span)
    )


def holm(p_values: Sequence[float]) -> list[float]:
    adjusted, highest = list(p_values), 0.0
    for rank, place in enumerate(sorted(range(len(p_values)), key=p_values.__getitem__)):
        adjusted[place] = highest = max(highest, min(1.0, (len(p_values) - rank) * p_values[place]))
    return adjusted


def pass_chances(examples: Counter[tuple[int, int]], k: int) -> tuple[int, float, float] | None:
    """From how many examples had each (passes, attempts): how many had k attempts, their pass@k and their pass^k."""
    usable = {key: count for key, count in examples.items() if key[1] >= k}
    if not (n := sum(usable.values())):
        return None
    never = sum(count * math.comb(tries - passes, k) / math.comb(tries, k) for (passes, tries), count in usable.items())
    always = sum(count * math.comb(passes, k) / math.comb(tries, k) for (passes, tries), count in usable.items())
    return n, 1 - never / n, always / n


def percentile(ordered: Sequence[float], share: float) -> float:
    return ordered[max(0, math.ceil(share * len(ordered)) - 1)]
