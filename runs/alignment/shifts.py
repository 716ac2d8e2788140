"""The subjects that one version of a judge fixed or broke, against another."""

from msgspec import Struct

from judges.models import JudgeVersion
from runs.alignment.pairing import HELD_OUT, TUNING, Pair
from runs.states import ScoreState
from runs.statistics import paired


class Shift(Struct):
    """From one version to another, on the subjects that both scored."""

    n: int
    fixed: list[tuple[int, int]]  # the ids of the two scores
    broken: list[tuple[int, int]]
    change: float | None = None
    low: float | None = None
    high: float | None = None
    p: float = 1


def shifts(before: list[Pair], after: list[Pair], version: JudgeVersion) -> dict[str, Shift]:
    """By part. A judge error counts as not agreeing, so that a version cannot gain by failing on the hard ones."""
    earlier = {(pair.example_id, pair.trace_id): pair for pair in before if pair.state != ScoreState.PENDING}
    found = {part: Shift(0, [], []) for part in (TUNING, HELD_OUT)}
    for new in after:
        old = earlier.get((new.example_id, new.trace_id))
        counts = new.part and new.state != ScoreState.PENDING and new.truth.value is not None
        if counts and old and old.part == new.part:
            shift = found[new.part]
            shift.n += 1
            if (agrees := bool(new.agrees(version.spec))) != bool(old.agrees(version.spec)):
                (shift.fixed if agrees else shift.broken).append((old.score_id, new.score_id))
    for shift in found.values():
        fixed, broken = len(shift.fixed), len(shift.broken)
        if test := paired({1: fixed, -1: broken, 0: shift.n - fixed - broken}):
            shift.change, shift.low, shift.high, shift.p = *test.change, test.p
    return found
