"""Estimates with their 95% intervals."""

import math
from typing import NamedTuple

Z = 1.959963984540054


class Estimate(NamedTuple):
    value: float
    low: float
    high: float


def wilson(rate: float, n: float) -> Estimate:
    """Unlike the plain interval, Wilson's keeps some width when every row agrees."""
    centre = (rate + Z**2 / (2 * n)) / (1 + Z**2 / n)
    reach = Z * math.sqrt(rate * (1 - rate) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    return Estimate(rate, 0.0 if rate == 0 else centre - reach, 1.0 if rate == 1 else centre + reach)


def bounded_mean(mean: float, variance: float, n: float, low: float, high: float) -> Estimate:
    """For values known to lie from `low` to `high`.

    As in the Agresti-Coull interval, about two made-up values are added at each end. Without them a few
    equal values would give an interval of no width.
    """
    added, total = Z**2, n + Z**2
    centre = (n * mean + added * (low + high) / 2) / total
    spread = n * (variance + (mean - centre) ** 2) + added * ((low - centre) ** 2 + (high - centre) ** 2) / 2
    reach = Z * math.sqrt(spread) / total
    return Estimate(mean, max(low, min(mean, centre - reach)), min(high, max(mean, centre + reach)))
