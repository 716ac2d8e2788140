"""Labels that were given elsewhere: from a dataset's column, a file, or a request."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db import transaction
from msgspec import Struct

from datasets.examples import BadExamples, Problem
from datasets.files.tables import Table, Unreadable
from datasets.files.uploads import table_in
from datasets.models import Dataset
from judges.labeling.models import Label
from judges.labeling.recording import Circumstances, NewLabel, Rater, group_by, on_scale, record_labels
from judges.labeling.visibility import default_visible_fields
from judges.models import JudgeVersion
from judgeval_site import bulk, jsontext, limits
from judgeval_site.errors import Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.audit import audit
from judgeval_site.projects.models import User

REVISION_COLUMNS = ("position", "pk", "example_id", "trace_id", "metadata", "fields")
ID_COLUMNS = ("_id", "example_id", "id")


class Origin(Struct):
    column: str
    annotator: str = ""  # the column's name by default
    note_column: str = ""
    as_rulings: bool = False
    model_labelled: bool = False
    group_column: str = ""


def import_labels(version: JudgeVersion, dataset: Dataset, user: User | None, origin: Origin, file: Any = None) -> int:
    if file is None:
        return _from_column(version, dataset, user, origin)
    with table_in(file) as table:
        return _from_file(version, dataset, user, origin, table)


def _from_column(version: JudgeVersion, dataset: Dataset, user: User | None, origin: Origin) -> int:
    """A cell may be empty, a value, or an object of values by annotator."""
    known = [*dataset.current.field_names, *dataset.current.slices]
    if unknown := [name for name in (origin.column, origin.note_column) if name and name not in known]:
        raise Refusal(f"{dataset} has no column {unknown[0]!r}. Its columns are: {', '.join(known)}.")
    rows = (row for chunk in bulk.walk(_revisions(dataset), "position") for row in chunk)
    return _import(version, dataset, user, origin, ((row.position, row, row.metadata | row.fields) for row in rows))


def _from_file(version: JudgeVersion, dataset: Dataset, user: User | None, origin: Origin, table: Table) -> int:
    """Rows name their example in an id column, and may name their own `annotator`."""

    def rows() -> Iterator[tuple[int, Any, dict[str, Any]]]:
        for chunk in bulk.chunks(table, 2000):
            ids = {number: _example_id(number, row) for number, row in chunk}
            found = {each.example_id: each for each in _revisions(dataset).filter(example_id__in=ids.values())}
            for number, row in chunk:
                if ids[number] not in found:
                    advice = "Its ids are those of its export, or of the id column chosen at import"
                    raise BadExamples(
                        [Problem(number, "", f"{dataset} has no example {ids[number]!r}. {advice}", "Row")]
                    )
                yield number, found[ids[number]], row

    return _import(version, dataset, user, origin, rows(), own_names=True)


def _example_id(number: int, row: dict[str, Any]) -> str:
    folded = {name.lower(): value for name, value in row.items()}
    given = next((folded[name] for name in ID_COLUMNS if name in folded), None)
    if given is None or isinstance(row, Unreadable):
        reason = row.reason if isinstance(row, Unreadable) else f"it needs one of the columns {', '.join(ID_COLUMNS)}"
        raise BadExamples([Problem(number, "", reason, "Row")])
    return storable(jsontext.as_text(given).strip())


def _revisions(dataset: Dataset) -> Any:
    return dataset.current.revisions().values_list(*REVISION_COLUMNS, named=True)


def _import(
    version: JudgeVersion,
    dataset: Dataset,
    user: User | None,
    origin: Origin,
    rows: Iterable[tuple[int, Any, dict[str, Any]]],
    own_names: bool = False,
) -> int:
    labels: dict[tuple[str, str], NewLabel] = {}
    problems: list[Problem] = []
    has_column = False
    for number, revision, row in rows:
        has_column |= origin.column in row
        cell, note = row.get(origin.column), jsontext.as_text(row.get(origin.note_column) or "")
        name = (own_names and jsontext.as_text(row.get("annotator") or "")) or origin.annotator or origin.column
        for annotator, value in cell.items() if isinstance(cell, dict) else [(name, cell)]:
            if value is None or (isinstance(value, str) and not value.strip()):
                continue
            try:
                rater = Rater.named(annotator, origin.model_labelled)
                new = NewLabel(
                    revision,
                    revision.trace_id,
                    rater.ruling() if origin.as_rulings else rater,
                    on_scale(version, value),
                    note,
                )
                if labels.setdefault((revision.example_id, new.rater.key), new).value != new.value:
                    raise Refusal(f"{annotator} has two different labels for this example")
            except Refusal as refusal:
                problems.append(Problem(number, origin.column, str(refusal).rstrip("."), "Row"))
        if len(problems) >= limits.REPORTED_PROBLEMS:
            break
    if problems:
        raise BadExamples(problems)
    if not has_column:
        raise Refusal(f"No row has a column {origin.column!r}.")
    seen = [
        name
        for name in default_visible_fields(dataset.current, [version])
        if name not in (origin.column, origin.note_column)
    ]
    with transaction.atomic():
        group_by(dataset, origin.group_column)
        record_labels(version, dataset, user, labels.values(), Circumstances(seen))
        audit(
            user,
            version.judge,
            f"imported {len(labels):,} {'rulings' if origin.as_rulings else 'labels'} for {dataset}",
        )
    bulk.analyse(Label, len(labels))
    return len(labels)
