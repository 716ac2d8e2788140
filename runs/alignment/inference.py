"""A pass rate from many judge's verdicts and a few people's labels: prediction-powered inference (PPI++)."""

import math
from collections import Counter
from typing import NamedTuple

from runs.statistics import Estimate, Z, wilson

# How many sampled attempts had each pair of (people pass it, the judge passes it).
Sample = Counter[tuple[bool, bool]]
CELLS = [(truth, verdict) for truth in (True, False) for verdict in (True, False)]
# Added to each cell for the interval. A small sample in which the judge made no mistake proves little.
SMOOTHING = 0.5


class Powered(NamedTuple):
    value: float
    weight: float  # lambda
    labelled_variance: float  # of one label's share of the estimate
    other_variance: float  # the part that more labels do not shrink


def prediction_powered(sample: dict[tuple[bool, bool], float], other_passes: int, others: int) -> Powered:
    n = sum(sample.values())
    truth = sum(count for (passes, _), count in sample.items() if passes) / n
    verdict = sum(count for (_, passes), count in sample.items() if passes) / n
    covariance = sample.get((True, True), 0) / n - truth * verdict
    pooled = (verdict * n + other_passes) / (n + others)
    spread = pooled * (1 - pooled) * (n + others) / max(1, n + others - 1)
    weight = min(1, max(0, covariance / ((1 + n / others) * spread))) if others and spread > 0 else 0
    other = other_passes / others if others else 0
    residual = truth * (1 - truth) - 2 * weight * covariance + weight**2 * verdict * (1 - verdict)
    return Powered(
        weight * other + truth - weight * verdict, weight, residual, weight**2 * other * (1 - other) / max(1, others)
    )


def corrected(sample: Sample, other_passes: int, others: int) -> Estimate:
    """Wilson's interval, for as many plain labels as would be equally precise."""
    value = min(1, max(0, prediction_powered(dict(sample), other_passes, others).value))
    smooth = _smoothed(sample, other_passes, others)
    n, centre = sample.total(), min(0.99, max(0.01, smooth.value))
    worth = centre * (1 - centre) / (smooth.labelled_variance / n + smooth.other_variance)
    # The judge's worth is itself estimated, so it is believed only as far as the sample is large.
    return wilson(value, min(worth, n * (1 + n / 30), n + others))


def labels_for_width(sample: Sample, other_passes: int, others: int, width: float) -> int | None:
    """How many more labels would give an interval this wide. None if the run is too small for that."""
    smooth = _smoothed(sample, other_passes, others)
    room = (width / 2 / Z) ** 2 - smooth.other_variance
    more = math.ceil(smooth.labelled_variance / room) - sample.total() if room > 0 else math.inf
    return max(1, int(more)) if more <= others else None


def _smoothed(sample: Sample, other_passes: int, others: int) -> Powered:
    return prediction_powered({cell: sample[cell] + SMOOTHING for cell in CELLS}, other_passes, others)
