"""Storing labels. Nothing is overwritten: a label that is changed or withdrawn stays, marked as replaced."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec import Struct

from datasets.models import Dataset
from datasets.schemas import trace_columns_of
from judges.labeling.models import Label, Sampling, Source
from judges.models import JudgeVersion
from judges.verdicts import NoVerdict
from judgeval_site import bulk, jsontext, limits
from judgeval_site.errors import Conflict, Refusal
from judgeval_site.fields import TextOf, storable
from judgeval_site.projects.audit import audit
from judgeval_site.projects.models import User

HELD_OUT_SHARE = 0.4
LABELS_PER_QUERY = 2000
COLUMNS = [
    *["judge", "dataset", "version", "meaning", "user", "blind", "after_verdict", "sampling", "created_at"],
    *["example_id", "revision", "trace_id", "item", "rater", "annotator", "source", "value", "note"],
    *["held_out", "seen_fields", "replaced_at"],
]


class Rater(NamedTuple):
    """The key tells an account from an imported name that is spelt the same."""

    key: str
    name: str
    source: str

    @classmethod
    def of(cls, user: User) -> "Rater":
        return cls(f"user:{user.pk}", user.username, Source.PERSON.value)

    @classmethod
    def named(cls, name: str, by_model: bool = False) -> "Rater":
        if not name.strip() or len(name) > limits.NAME_LENGTH:
            raise Refusal(f"An annotator's name is 1 to {limits.NAME_LENGTH} characters.")
        return cls(f"name:{storable(name)}", storable(name), (Source.MODEL if by_model else Source.IMPORTED).value)

    def ruling(self) -> "Rater":
        return self._replace(key="")


class NewLabel(Struct):
    revision: Any  # a Revision, or a row with its columns
    trace_id: str
    rater: Rater
    value: Any  # None withdraws the rater's label
    note: str = ""
    item_id: int | None = None


class Circumstances(Struct):
    seen_fields: Sequence[str]
    blind: bool = False
    after_verdict: bool = False
    sampling: str = Sampling.ALL


def on_scale(version: JudgeVersion, value: Any) -> Any:
    try:
        return version.spec.read(value)
    except NoVerdict as fault:
        raise Refusal(f"{version.judge}: {fault}") from None


@transaction.atomic
def record_labels(
    version: JudgeVersion, dataset: Dataset, user: User | None, labels: Iterable[NewLabel], how: Circumstances
) -> None:
    """Sending a label again changes nothing."""
    bulk.lock(version.judge)
    now = timezone.now()
    when = bulk.prepared(Label, "created_at", now)
    keys = (bulk.prepared(Label, "judge", version.judge_id), bulk.prepared(Label, "dataset", dataset.pk))
    shared = (
        *keys,
        version.pk,
        version.meaning,
        user and user.pk,
        how.blind,
        how.after_verdict,
        str(how.sampling),
        when,
    )
    trace_columns = trace_columns_of(dataset.current.schema)
    seen = [name for name in how.seen_fields if name not in trace_columns]
    # Whoever saw the example's own trace has seen its trace column.
    seen_texts = {False: jsontext.dumps(seen), True: jsontext.dumps(seen + trace_columns)}
    for chunk in bulk.chunks(labels, LABELS_PER_QUERY):
        earlier = Label.objects.filter(dataset=dataset, example_id__in={each.revision.example_id for each in chunk})
        splits = dict(earlier.values_list("example_id", "held_out"))
        stored = _standing(earlier, version) if splits else {}
        rows, replaced = [], list[int]()
        for key, new in {(each.revision.example_id, each.trace_id, each.rater.key): each for each in chunk}.items():
            revision, note = new.revision, storable(new.note)
            value = None if new.value is None else jsontext.dumps(new.value)
            old = stored.get(key)
            if (old and old[1:] == (revision.pk, new.item_id, value, note)) or (not old and value is None):
                continue
            replaced += old[:1] if old else []
            if revision.example_id not in splits:
                splits[revision.example_id] = is_held_out(dataset, revision)
            subject = (revision.example_id, revision.pk, new.trace_id, new.item_id)
            kept = (splits[revision.example_id], seen_texts[new.trace_id == revision.trace_id])
            rows.append((*shared, *subject, *new.rater, value, note, *kept, when if value is None else None))
        if replaced:
            Label.objects.filter(pk__in=replaced).update(replaced_at=now)
        bulk.insert(Label, COLUMNS, rows)


def _standing(labels: QuerySet[Label], version: JudgeVersion) -> dict[tuple, tuple]:
    """By subject and rater."""
    standing = labels.filter(judge=version.judge_id, meaning=version.meaning, replaced_at=None)
    columns = ("example_id", "trace_id", "rater", "pk", "revision", "item", TextOf("value"), "note")
    return {row[:3]: row[3:] for row in standing.values_list(*columns)}


def record_ruling(version: JudgeVersion, user: User, ruling: NewLabel, how: Circumstances) -> None:
    with transaction.atomic():
        record_labels(version, ruling.revision.dataset, user, [ruling], how)
        audit(
            user,
            version.judge,
            f"ruled on the example at position {ruling.revision.position} of {ruling.revision.dataset}",
        )


def is_held_out(dataset: Dataset, revision: Any) -> bool:
    """By the group, else the source trace, else the content, so that near copies fall on one side."""
    group = (revision.metadata | revision.fields).get(dataset.group_column) if dataset.group_column else None
    if group is None:
        group = revision.trace_id or {name: value for name, value in revision.fields.items() if name.lower() != "id"}
    return int(jsontext.digest(group)[:8], 16) < HELD_OUT_SHARE * 16**8


def group_by(dataset: Dataset, column: str) -> None:
    if not column or column == dataset.group_column:
        return
    if column not in [*dataset.current.field_names, *dataset.current.slices]:
        raise Refusal(f"{dataset} has no field or metadata key {column!r} to group by.")
    if Label.objects.filter(dataset=dataset).exists():
        raise Conflict(f"{dataset} has labels, so its examples are already split into tuning and held-out parts.")
    dataset.group_column = column
    dataset.save(update_fields=["group_column"])
