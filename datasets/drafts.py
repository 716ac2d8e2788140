"""Writing a dataset's next version.

Rows are staged under a version number that does not exist yet, in short transactions that let other writers in,
and one last small write publishes them. So a change of any size is all or nothing.
"""

import copy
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
from datasets.slicing import Slices, count_in
from judgeval_site import bulk, jsontext, limits
from judgeval_site.errors import Busy, Refusal
from judgeval_site.facets import facets_of
from judgeval_site.projects.audit import audit
from judgeval_site.projects.models import User

CHUNK_ROWS = 2000
CLAIM_LIFETIME = timedelta(seconds=60)
CLAIM_WAIT_SECONDS = 10
CONTENT_COLUMNS = ["trace_id", "metadata", "fields"]
STAGED_COLUMNS = ["dataset", "added_in", "created_at", "example_id", "position", "facets", *CONTENT_COLUMNS]
# SQLite has no queue of writers. Without a gap between chunks, one who waits could miss every turn.
PAUSE_SECONDS = 0.005

# Lets a higher package refuse to give `dataset` a new `schema`.
schema_changing = Signal()


class Draft:
    def __init__(self, dataset: Dataset, schema: Schema | None) -> None:
        self.dataset = dataset
        self.previous = dataset.current_version
        self.schema = schema or Schema(dataset.current.schema)
        self.number = self.previous.number + 1 if self.previous else 1
        self.added = self.changed = self.removed = self.skipped = 0
        self.problems: list[Problem] = []
        self.summary = ""
        self._slices: Slices = copy.deepcopy(self.previous.slices) if self.previous else {}
        self._revisions = Revision.objects.filter(dataset=dataset)
        self._next_position = (self._revisions.aggregate(last=Max("position"))["last"] or 0) + 1
        self._field_names = dict.fromkeys(self.previous.undeclared_fields if self.previous else [])
        self._id_prefix = secrets.token_hex(4)
        self._given_ids: set[str] = set()

    def put(self, examples: Iterable[Example], skip_invalid: bool = False) -> None:
        """Adds examples, or changes those whose id the dataset already has."""
        for chunk in bulk.chunks(enumerate(examples, 1), CHUNK_ROWS):
            valid = []
            for position, example in chunk:
                if found := list(self._problems(example)):
                    self.skipped += 1
                    unit = "Row" if example.row else "Example"
                    self.problems += (Problem(example.row or position, *each, unit) for each in found)
                else:
                    valid.append(example)
            del self.problems[limits.REPORTED_PROBLEMS :]
            if skip_invalid or not self.problems:
                self._stage(valid)
            elif len(self.problems) == limits.REPORTED_PROBLEMS:
                break
        if self.problems and not skip_invalid:
            raise BadExamples(self.problems)

    def keep_only_those_put(self) -> None:
        """Removes every earlier example that this draft was not given."""
        earlier = self._revisions.filter(removed_in=None, added_in__lt=self.number).values_list("example_id", flat=True)
        self.remove([example_id for example_id in earlier if example_id not in self._given_ids])

    def remove(self, example_ids: Iterable[str]) -> None:
        for chunk in bulk.chunks(dict.fromkeys(example_ids), CHUNK_ROWS):
            found = self._revisions.filter(removed_in=None, example_id__in=chunk)
            facets = dict(found.values_list("example_id", "facets"))
            if unknown := set(chunk) - facets.keys():
                raise Refusal(f"{self.dataset} has no example {min(unknown)!r}. Nothing was removed.")
            with self._writing():
                self.removed += found.update(removed_in=self.number)
            for each in facets.values():
                count_in(self._slices, each, -1)

    def forget_given_ids(self) -> None:
        self._given_ids.clear()

    def forget_field(self, name: str) -> None:
        self._field_names.pop(name, None)

    def publish(self, user: User | None, hidden: bool = False) -> None:
        previous, dataset = self.previous, self.dataset
        new_schema = previous is not None and previous.schema != self.schema.document
        if new_schema:
            schema_changing.send(Dataset, dataset=dataset, schema=self.schema)
        counts = {"added": self.added, "changed": self.changed, "removed": self.removed}
        changes = [f"{count:,} {verb}" for verb, count in counts.items() if count] + ["new schema"] * new_schema
        self.summary = ", ".join(changes)
        if previous and not changes:
            return
        bulk.analyse(Revision, self.added + self.changed)
        with dataset.claiming_name(), self._writing():
            dataset.current_version = DatasetVersion.objects.create(
                dataset=dataset,
                number=self.number,
                schema=self.schema.document,
                undeclared_fields=[name for name in self._field_names if name not in self.schema.columns],
                example_count=(previous.example_count if previous else 0) + self.added - self.removed,
                slices=self._slices,
                note=self.summary or "Created empty",
                created_by=user,
            )
            if not hidden:
                audit(user, dataset, f"saved version {self.number}: {dataset.current.note}")
                dataset.archived_at = dataset.archived_at if previous else None
            dataset.save(update_fields=["current_version", *([] if previous else ["archived_at"])])

    def _problems(self, example: Example) -> Iterator[tuple[str, str]]:
        yield from problems_of(example, self.schema)
        if example.id in self._given_ids:
            yield ID_KEY, f"the id {example.id!r} is given twice"
        elif example.id:
            self._given_ids.add(example.id)

    def _stage(self, examples: list[Example]) -> None:
        given_ids = [example.id for example in examples if example.id] if self.previous else []
        current = self._revisions.filter(removed_in=None, example_id__in=given_ids)
        columns = ("pk", "example_id", "position", "facets", *CONTENT_COLUMNS)
        stored = {row.example_id: row for row in current.values_list(*columns, named=True)}
        shared = (
            bulk.prepared(Revision, "dataset", self.dataset.pk),
            self.number,
            bulk.prepared(Revision, "created_at", timezone.now()),
        )
        rows, replaced = [], []
        for example in examples:
            content = self._content(example.trace_id, example.metadata, example.fields)
            if old := stored.get(example.id):
                if _same(content, (old.trace_id, jsontext.dumps(old.metadata), jsontext.dumps(old.fields))):
                    continue
                replaced.append(old.pk)
                count_in(self._slices, old.facets, -1)
                position = old.position
            else:
                position = self._next_position
                self._next_position += 1
            self._field_names.update(dict.fromkeys(example.fields))
            facets = list(dict.fromkeys(facets_of(example.metadata))) if example.metadata else []
            count_in(self._slices, facets, 1)
            example_id = example.id or f"{self._id_prefix}-{position}"
            rows.append((*shared, example_id, position, jsontext.dumps(facets), *content))
        with self._writing():
            Revision.objects.filter(pk__in=replaced).update(removed_in=self.number)
            bulk.insert(Revision, STAGED_COLUMNS, rows)
        if len(rows) == CHUNK_ROWS:
            time.sleep(PAUSE_SECONDS)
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
    return content == other or (
        content[0] == other[0]
        and all(
            jsontext.canonical(jsontext.loads(a)) == jsontext.canonical(jsontext.loads(b))
            for a, b in zip(content[1:], other[1:], strict=True)
        )
    )


@contextmanager
def next_version(
    dataset: Dataset, user: User | None, schema: Schema | None = None, hidden: bool = False
) -> Iterator[Draft]:
    """Publishes the draft when the block ends, unless it raises or nothing changed."""
    inherited_a_draft = _claim(dataset)
    draft = Draft(dataset, schema)
    if inherited_a_draft:
        draft.discard()
    mine = Dataset.objects.filter(pk=dataset.pk, writer=dataset.writer)
    try:
        yield draft
        draft.publish(user, hidden)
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
