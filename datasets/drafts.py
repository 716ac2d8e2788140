"""Writing a dataset's next version.

Rows are staged under a version number that does not exist yet, in short transactions that let other writers in,
and one last small write publishes them. So a change of any size is all or nothing.
"""

import secrets
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.db import transaction
from django.db.models import Max, Q
from django.dispatch import Signal
from django.utils import timezone

from datasets.examples import BadExamples, Example, Problem, problems_of
from datasets.models import Dataset, DatasetVersion, Revision
from datasets.schemas import ID_KEY, Schema
from judgeval_site import bulk, jsontext, limits
from judgeval_site.errors import Busy, Refusal
from judgeval_site.projects.models import User

CHUNK_ROWS = 2000
CLAIM_LIFETIME = timedelta(seconds=60)
CLAIM_WAIT_SECONDS = 10
STAGED_COLUMNS = ["dataset", "added_in", "created_at", "example_id", "position", "trace_id", "metadata", "fields"]

# Lets a higher package refuse to give `dataset` a new `schema`.
schema_changing = Signal()


class Draft:
    def __init__(self, dataset: Dataset, schema: Schema | None) -> None:
        self.dataset = dataset
        self.previous = dataset.current_version
        self.schema = schema or Schema(dataset.current.schema)
        self.number = self.previous.number + 1 if self.previous else 1
        self.added = self.changed = self.removed = 0
        self._revisions = Revision.objects.filter(dataset=dataset)
        self._next_position = (self._revisions.aggregate(last=Max("position"))["last"] or 0) + 1
        self._field_names = dict.fromkeys(self.previous.undeclared_fields if self.previous else [])
        self._id_prefix = secrets.token_hex(4)
        self._given_ids: set[str] = set()

    def put(self, examples: Iterable[Example]) -> None:
        """Adds examples, or changes those whose id the dataset already has."""
        problems: list[Problem] = []
        for chunk in bulk.chunks(enumerate(examples, 1), CHUNK_ROWS):
            for position, example in chunk:
                problems += (Problem(position, *problem) for problem in self._problems(example))
            if len(problems) >= limits.REPORTED_PROBLEMS:
                break
            if not problems:
                self._stage([example for _, example in chunk])
        if problems:
            raise BadExamples(problems)

    def remove(self, example_ids: Iterable[str]) -> None:
        for chunk in bulk.chunks(dict.fromkeys(example_ids), CHUNK_ROWS):
            found = self._revisions.filter(removed_in=None, example_id__in=chunk)
            if unknown := set(chunk) - set(found.values_list("example_id", flat=True)):
                raise Refusal(f"{self.dataset} has no example {min(unknown)!r}. Nothing was removed.")
            with self._writing():
                self.removed += found.update(removed_in=self.number)

    def clear(self) -> None:
        with self._writing():
            self.removed += self._revisions.filter(removed_in=None).update(removed_in=self.number)
        self._field_names = {}

    def publish(self, user: User | None) -> None:
        previous, dataset = self.previous, self.dataset
        new_schema = previous is not None and previous.schema != self.schema.document
        if new_schema:
            schema_changing.send(Dataset, dataset=dataset, schema=self.schema)
        counts = {"added": self.added, "changed": self.changed, "removed": self.removed}
        changes = [f"{count:,} {verb}" for verb, count in counts.items() if count] + ["new schema"] * new_schema
        if previous and not changes:
            return
        with dataset.claiming_name(), self._writing():
            dataset.current_version = DatasetVersion.objects.create(
                dataset=dataset,
                number=self.number,
                schema=self.schema.document,
                undeclared_fields=[name for name in self._field_names if name not in self.schema.columns],
                example_count=(previous.example_count if previous else 0) + self.added - self.removed,
                note=", ".join(changes) or "Created empty",
                created_by=user,
            )
            if previous is None:
                dataset.archived_at = None
            dataset.save(update_fields=["current_version", *([] if previous else ["archived_at"])])

    def _problems(self, example: Example) -> Iterator[tuple[str, str]]:
        yield from problems_of(example, self.schema)
        if example.id in self._given_ids:
            yield ID_KEY, f"the id {example.id!r} is given twice"
        elif example.id:
            self._given_ids.add(example.id)

    def _stage(self, examples: list[Example]) -> None:
        given_ids = [example.id for example in examples if example.id] if self.previous else []
        stored = {r.example_id: r for r in self._revisions.filter(removed_in=None, example_id__in=given_ids)}
        shared = (
            bulk.prepared(Revision, "dataset", self.dataset.pk),
            self.number,
            bulk.prepared(Revision, "created_at", timezone.now()),
        )
        rows, replaced = [], []
        for example in examples:
            content = self._content(example.trace_id, example.metadata, example.fields)
            if old := stored.get(example.id):
                if _same(content, self._content(old.trace_id, old.metadata, old.fields)):
                    continue
                replaced.append(old.pk)
                position = old.position
            else:
                position = self._next_position
                self._next_position += 1
            self._field_names.update(dict.fromkeys(example.fields))
            rows.append((*shared, example.id or f"{self._id_prefix}-{position}", position, *content))
        with self._writing():
            Revision.objects.filter(pk__in=replaced).update(removed_in=self.number)
            bulk.insert(Revision, STAGED_COLUMNS, rows)
        self.changed += len(replaced)
        self.added += len(rows) - len(replaced)

    def _content(self, trace_id: str, metadata: dict[str, Any], fields: dict[str, Any]) -> tuple[str, str, str]:
        if self.schema.trace_column:
            trace_id = str(fields.get(self.schema.trace_column) or "")
        return trace_id.lower(), jsontext.dumps(metadata), jsontext.dumps(fields)

    @contextmanager
    def _writing(self) -> Iterator[None]:
        with transaction.atomic():
            mine = Dataset.objects.filter(pk=self.dataset.pk, writer=self.dataset.writer)
            if not mine.update(writer_until=timezone.now() + CLAIM_LIFETIME):
                raise Busy(f"Another change to {self.dataset} took over while this one stalled. Try again.")
            yield

    def discard(self) -> None:
        """Undoes whatever is staged, by this draft or by one that died."""
        with self._writing():
            self._revisions.filter(added_in__gte=self.number)._raw_delete(self._revisions.db)
            self._revisions.filter(removed_in__gte=self.number).update(removed_in=None)


def _same(content: tuple[str, ...], other: tuple[str, ...]) -> bool:
    """Equal but for key order. Python's own comparison would take true for 1."""
    return content[0] == other[0] and all(
        jsontext.canonical(jsontext.loads(a)) == jsontext.canonical(jsontext.loads(b))
        for a, b in zip(content[1:], other[1:], strict=True)
    )


@contextmanager
def next_version(dataset: Dataset, user: User | None, schema: Schema | None = None) -> Iterator[Draft]:
    """Publishes the draft when the block ends, unless it raises or nothing changed."""
    inherited_a_draft = _claim(dataset)
    draft = Draft(dataset, schema)
    if inherited_a_draft:
        draft.discard()
    mine = Dataset.objects.filter(pk=dataset.pk, writer=dataset.writer)
    try:
        yield draft
        draft.publish(user)
    except BaseException:
        dataset.current_version = draft.previous
        draft.discard()
        mine.update(writer="")
        raise
    mine.update(writer="")


def _claim(dataset: Dataset) -> bool:
    """Waits to become the dataset's writer, and tells whether the one before died at work."""
    stored = Dataset.objects.filter(pk=dataset.pk)
    deadline = time.monotonic() + CLAIM_WAIT_SECONDS
    while time.monotonic() < deadline:
        now = timezone.now()
        claim = {"writer": secrets.token_hex(16), "writer_until": now + CLAIM_LIFETIME}
        for abandoned, free in ((False, Q(writer="")), (True, Q(writer_until__lt=now))):
            if stored.filter(free).update(**claim):
                dataset.refresh_from_db(fields=["writer", "current_version"])
                return abandoned
        time.sleep(0.02)
    raise Busy(f"Another change to {dataset} is under way. Try again when it has finished.")
