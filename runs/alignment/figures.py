"""How well a judge's values agree with ground truth. Plain data in, plain data out."""

import math
from collections import Counter
from typing import Any

from msgspec import Struct

from judges.labeling.agreement import parts_of
from judges.labeling.statistics import kappa, mid_ranks
from judges.scales import Scale, value_label
from runs.statistics import Estimate, wilson

# How many subjects had each truth, median label and judge's value.
Pairs = Counter[tuple[Any, Any, Any]]
MOST_CLASSES = 21


class ClassFigures(Struct):
    name: str
    n: int
    precision: float | None
    recall: float | None
    f1: float | None


class Figures(Struct, kw_only=True):
    """None is undefined."""

    n: int = 0
    accuracy: float | None = None
    accuracy_low: float | None = None
    accuracy_high: float | None = None
    kappa: float | None = None
    kappa_low: float | None = None
    kappa_high: float | None = None
    weighted_kappa: float | None = None  # quadratic
    weighted_kappa_low: float | None = None
    weighted_kappa_high: float | None = None
    # Of the subjects that people passed, and that they failed, the share where the judge did too.
    sensitivity: float | None = None
    sensitivity_low: float | None = None
    sensitivity_high: float | None = None
    specificity: float | None = None
    specificity_low: float | None = None
    specificity_high: float | None = None
    mae: float | None = None
    spearman: float | None = None
    macro_f1: float | None = None
    classes: list[ClassFigures] = []
    confusion: list[list[int]] = []  # a row for each true class, a column for each of the judge's


def class_of(scale: Scale, value: Any) -> Any:
    """A number is rounded, half up, to the scale's step. Without a usable one: to a whole number, or a tenth."""
    if scale.score_type != "numeric":
        return value
    low, high = scale.bounds
    whole = 1 if 2 <= high - low < MOST_CLASSES else (high - low) / 10
    step = scale.step if scale.step and (high - low) / scale.step < MOST_CLASSES else whole
    return float(round(low + step * math.floor((value - low) / step + 0.5 + 1e-9), 10))


def figures_of(scale: Scale, pairs: Pairs) -> Figures:
    if not (n := pairs.total()):
        return Figures()
    cells: Counter[tuple[Any, Any]] = Counter()
    for (_, middle, value), count in pairs.items():
        cells[class_of(scale, middle), class_of(scale, value)] += count
    is_numeric = scale.score_type == "numeric"
    classes = sorted({each for cell in cells for each in cell}) if is_numeric else scale.choices
    found = Figures(n=n, confusion=[[cells[truth, given] for given in classes] for truth in classes])
    found.accuracy, found.accuracy_low, found.accuracy_high = wilson(sum(cells[each, each] for each in classes) / n, n)
    found.kappa, found.kappa_low, found.kappa_high = parts_of(kappa(cells))
    found.classes = [_class_figures(value_label(each), place, found.confusion) for place, each in enumerate(classes)]
    scores = [each.f1 for each in found.classes if each.f1 is not None]
    found.macro_f1 = sum(scores) / len(scores)
    if is_numeric or scale.ordered:
        weighted = kappa(cells, "quadratic", () if is_numeric else classes)
        found.weighted_kappa, found.weighted_kappa_low, found.weighted_kappa_high = parts_of(weighted)
    if scale.has_pass_rule:
        found.sensitivity, found.sensitivity_low, found.sensitivity_high = _recall(scale, pairs, True)
        found.specificity, found.specificity_low, found.specificity_high = _recall(scale, pairs, False)
    if is_numeric:
        found.mae = math.fsum(abs(truth - value) * count for (truth, _, value), count in pairs.items()) / n
        found.spearman = _spearman(pairs)
    return found


def _class_figures(name: str, place: int, confusion: list[list[int]]) -> ClassFigures:
    hits, true, given = confusion[place][place], sum(confusion[place]), sum(row[place] for row in confusion)
    precision, recall = (hits / total if total else None for total in (given, true))
    return ClassFigures(name, true, precision, recall, 2 * hits / (true + given) if true + given else None)


def _recall(scale: Scale, pairs: Pairs, passing: bool) -> Estimate | tuple[None, None, None]:
    rows = [
        (scale.passes(value) == passing, count)
        for (truth, _, value), count in pairs.items()
        if scale.passes(truth) == passing
    ]
    n = sum(count for _, count in rows)
    return wilson(sum(count for is_hit, count in rows if is_hit) / n, n) if n else (None, None, None)


def _spearman(pairs: Pairs) -> float | None:
    truths: Counter[float] = Counter()
    values: Counter[float] = Counter()
    for (truth, _, value), count in pairs.items():
        truths[truth] += count
        values[value] += count
    centre = (pairs.total() + 1) / 2
    x, y = ({value: rank - centre for value, rank in mid_ranks(side).items()} for side in (truths, values))
    spread = math.sqrt(
        sum(x[v] ** 2 * count for v, count in truths.items()) * sum(y[v] ** 2 * count for v, count in values.items())
    )
    return sum(x[truth] * y[value] * count for (truth, _, value), count in pairs.items()) / spread if spread else None
