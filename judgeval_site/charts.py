"""Small charts as SVG, drawn on the server."""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from django.template.loader import render_to_string

WIDTH, HEIGHT, MARGIN = 640, 200, 36
LABELS_SHOWN = 8


class Mark(NamedTuple):
    """A rate with its interval. A value of None leaves a gap."""

    label: str
    value: float | None
    low: float | None
    high: float | None
    url: str = ""


def chart(series: Mapping[str, Sequence[Mark]], title: str) -> str:
    """Series of rates that share their labels."""

    shown = [mark for marks in series.values() for mark in marks]
    axis = _axis([100 * each for mark in shown for each in (mark.value, mark.low, mark.high) if each is not None])

    def y(share: float | None) -> float:
        above_bottom = max(0, 100 * (share or 0) - axis[0]) / (axis[-1] - axis[0])
        return round(10 + (1 - above_bottom) * (HEIGHT - MARGIN), 1)

    labels = [mark.label for mark in next(iter(series.values()))]
    gap, lines = (WIDTH - MARGIN - 10) / len(labels), []
    for number, (name, marks) in enumerate(series.items()):
        dots: list[dict[str, Any]] = [
            {
                "x": round(MARGIN + gap * (place + 0.5) + 6 * number, 1),
                "y": y(mark.value),
                "low": y(mark.low),
                "high": y(mark.high),
                "mark": mark,
            }
            for place, mark in enumerate(marks)
            if mark.value is not None
        ]
        lines.append((name, dots))
    every = math.ceil(len(labels) / LABELS_SHOWN)
    ticks = [(round(MARGIN + gap * (place + 0.5)), label) for place, label in enumerate(labels) if place % every == 0]
    grid = [(y(share / 100), share) for share in axis]
    return render_to_string("parts/chart.html", {"title": title, "lines": lines, "ticks": ticks, "grid": grid})


def _axis(percentages: Sequence[float]) -> range:
    """The closest five gridlines that hold them all."""
    for step in (5, 10, 20):
        bottom = min(math.floor(min(percentages, default=0) / step) * step, 100 - 4 * step)
        if max(percentages, default=100) <= bottom + 4 * step:
            return range(bottom, bottom + 4 * step + 1, step)
    return range(0, 101, 25)


def scatter(points: Sequence[tuple[float, float, int]], bounds: tuple[float, float], across: str, up: str) -> str:
    """A dot's area follows its count."""
    low, high = bounds
    most, span = max(count for *_, count in points), high - low
    dots = [
        (
            round(40 + 240 * (x - low) / span),
            round(255 - 240 * (y - low) / span),
            round(2 + 9 * math.sqrt(n / most), 1),
            n,
        )
        for x, y, n in points
    ]
    return render_to_string("parts/scatter.html", {"dots": dots, "low": low, "high": high, "across": across, "up": up})
