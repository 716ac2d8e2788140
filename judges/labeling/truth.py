"""Ground truth: the ruling, else the strict majority, and on a numeric scale the mean."""

import statistics
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import starmap
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from msgspec import Struct

from datasets.models import DatasetVersion, Revision
from judges.labeling.models import Label, Sampling, Source
from judges.models import JudgeVersion
from judges.scales import Scale
from judgeval_site import bulk, jsontext
from judgeval_site.fields import TextOf

Subject = tuple[str, str]  # the example's id and the trace's
TARGETED, BY_MODEL = Sampling.TARGETED.value, Source.MODEL.value
FEW_EXAMPLES = 2000


class Vote(Struct, gc=False):
    example_id: str
    trace_id: str
    revision_id: int
    meaning: int
    rater: str
    value_text: str
    source: str
    sampling: str
    held_out: bool
    after_verdict: bool
    pk: int
    item_id: int


class Truth(Struct, gc=False):
    value: Any  # None for a tie
    middle: Any  # on a numeric scale the median, which kappa uses
    votes: list[Vote]  # with the ruling, if there is one
    held_out: bool
    targeted: bool
    after_verdict: bool
    by_model: bool


class Labelled(Struct):
    truths: dict[Subject, Truth]
    # Subjects that have only labels which no longer count.
    stale: set[Subject]
    earlier: set[Subject]


value_of = lru_cache(maxsize=4096)(jsontext.loads)


def standing_labels(judge_id: UUID, dataset_id: UUID) -> QuerySet[Label]:
    return Label.objects.filter(judge=judge_id, dataset=dataset_id, replaced_at=None)


def labels_stamp(judge_id: UUID) -> int:
    """Changes whenever the judge's labels do."""
    return Label.objects.filter(judge=judge_id).order_by("-pk").values_list("pk", flat=True).first() or 0


def revisions_in(version: DatasetVersion) -> dict[str, int]:
    return dict(bulk.rows(version.revisions().order_by().values_list("example_id", "pk")))


def votes_in(labels: QuerySet[Label]) -> Iterator[Vote]:
    columns: list[Any] = [TextOf("value") if name == "value_text" else name for name in Vote.__struct_fields__]
    return starmap(Vote, bulk.rows(labels.values_list(*columns)))


def labelled(version: JudgeVersion, dataset_id: UUID, revisions: Mapping[str, int]) -> Labelled:
    """The truth about these revisions of a dataset's examples, under this version's meaning."""
    labels = standing_labels(version.judge_id, dataset_id)
    if len(revisions) <= FEW_EXAMPLES:
        labels = labels.filter(example_id__in=revisions)
    votes = list(votes_in(labels))
    edited = [vote for vote in votes if revisions.get(vote.example_id, vote.revision_id) != vote.revision_id]
    outdated = stale_labels(edited, revisions)
    by_subject: dict[Subject, list[Vote]] = {}
    stale, earlier, meaning = set(), set(), version.meaning
    for vote in votes:
        if vote.example_id not in revisions or vote.meaning > meaning:
            continue
        subject = (vote.example_id, vote.trace_id)
        if vote.meaning < meaning:
            earlier.add(subject)
        elif vote.pk in outdated:
            stale.add(subject)
        else:
            by_subject.setdefault(subject, []).append(vote)
    truths = {subject: truth_of(version.spec, each) for subject, each in by_subject.items()}
    return Labelled(truths, stale.difference(truths), earlier.difference(truths, stale))


def truth_of(scale: Scale, votes: list[Vote]) -> Truth:
    if len(votes) == 1:
        (vote,) = votes
        value = value_of(vote.value_text)
        return Truth(
            value, value, votes, vote.held_out, vote.sampling == TARGETED, vote.after_verdict, vote.source == BY_MODEL
        )
    deciding = [vote for vote in votes if not vote.rater] or votes
    value, middle = decide(scale, [value_of(vote.value_text) for vote in deciding])
    return Truth(
        value,
        middle,
        votes,
        votes[0].held_out,
        all(vote.sampling == TARGETED for vote in votes if vote.rater) and any(vote.rater for vote in votes),
        any(vote.after_verdict for vote in deciding),
        all(vote.source == BY_MODEL for vote in deciding),
    )


def decide(scale: Scale, values: Collection[Any]) -> tuple[Any, Any]:
    if scale.score_type == "numeric":
        return statistics.fmean(values), statistics.median(values)
    value, count = Counter(values).most_common(1)[0]
    return (value, value) if count * 2 > len(values) else (None, None)


def stale_labels(labels: Iterable[Any], revisions: Mapping[str, int]) -> set[int]:
    """Those whose rater saw a field that has another value in `revisions`."""
    stale = set()
    for chunk in bulk.chunks(labels, FEW_EXAMPLES):
        seen = dict(Label.objects.filter(pk__in=[each.pk for each in chunk]).values_list("pk", "seen_fields"))
        pairs = {each.pk: (each.revision_id, revisions[each.example_id]) for each in chunk}
        wanted = Revision.objects.filter(pk__in={pk for pair in pairs.values() for pk in pair})
        fields = dict(wanted.values_list("pk", "fields"))
        for pk, pair in pairs.items():
            then, now = (jsontext.canonical([fields[each].get(name) for name in seen[pk]]) for each in pair)
            if then != now:
                stale.add(pk)
    return stale
