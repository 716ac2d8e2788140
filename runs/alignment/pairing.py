"""A run's scores beside the ground truth for the same subjects."""

from collections.abc import Sequence
from typing import Any

from msgspec import Struct

from datasets.slicing import sliced
from judges.labeling.truth import Truth, labelled, value_of
from judges.models import JudgeVersion
from judges.scales import Scale
from judgeval_site import bulk
from judgeval_site.fields import TextOf
from runs.alignment.figures import class_of
from runs.models import Run

TUNING, HELD_OUT = "tuning", "held_out"


class Pair(Struct, gc=False):
    score_id: int
    example_id: str
    trace_id: str
    state: str
    value: Any
    truth: Truth
    part: str  # empty for a held-out subject that is no longer a fair test

    def agrees(self, scale: Scale) -> bool | None:
        if self.value is None or self.truth.value is None:
            return None
        return class_of(scale, self.value) == class_of(scale, self.truth.middle)


class Pairing(Struct):
    pairs: list[Pair]
    stale: int
    earlier: int


def pair_up(
    run: Run, version: JudgeVersion, asked: JudgeVersion | None = None, where: Sequence[str] = (), attempts: Any = None
) -> Pairing:
    """Takes each subject's first repetition.

    `asked` is the version whose labels to use, if `version` is a trial of it.
    """
    scores = run.scores.filter(version=version)
    if where:
        scores = scores.filter(attempt__revision__in=sliced(run.dataset_version, where).order_by().values("pk"))
    if attempts is not None:
        scores = scores.filter(attempt__in=attempts)
    columns = (
        "attempt__revision__example_id",
        "attempt__trace_id",
        "attempt__revision",
        "pk",
        "state",
        TextOf("value"),
    )
    rows = bulk.rows(scores.order_by("pk").values_list(*columns))
    found = labelled(asked or version, run.dataset_version.dataset_id, {row[0]: row[2] for row in rows})
    shown_to_model, truths, pairs = {each.example_id for each in version.spec.few_shots}, found.truths, []
    for example_id, trace_id, _, score_id, state, value in rows:
        if truth := truths.pop((example_id, trace_id), None):
            is_spoilt = truth.after_verdict or truth.targeted or example_id in shown_to_model
            part = TUNING if not truth.held_out else "" if is_spoilt else HELD_OUT
            pairs.append(Pair(score_id, example_id, trace_id, state, value and value_of(value), truth, part))
    subjects = {row[:2] for row in rows} if found.stale or found.earlier else set()
    return Pairing(pairs, len(found.stale & subjects), len(found.earlier & subjects))
