"""A file's rows into a dataset, all or nothing."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from msgspec import Struct

from datasets import editing
from datasets.drafts import Draft
from datasets.examples import Example, from_object
from datasets.extra_columns import LABEL_PREFIX
from datasets.files.columns import KINDS, Column, Survey, convert
from datasets.files.tables import Table, Unreadable
from datasets.models import Dataset
from datasets.schemas import ID_KEY, METADATA_KEY, TRACE_KEY, column_of, kind_of, with_columns
from judgeval_site import jsontext
from judgeval_site.errors import Refusal
from judgeval_site.projects.models import Project, User

RESERVED = (ID_KEY, METADATA_KEY, TRACE_KEY)
KIND_WORDS = {"integer": "a whole number", "number": "a number", "boolean": "true or false", "trace": "a trace id"}


class Plan(Struct, forbid_unknown_fields=True):
    """What a person decided about a file. By default every column is a field, of its inferred type."""

    types: dict[str, str] = {}
    metadata: list[str] = []
    ignore: list[str] = []
    id_column: str = ""
    skip_invalid: bool = False


def import_table(
    project: Project,
    user: User | None,
    target: Dataset | str,
    table: Table,
    found: Survey,
    plan: Plan,
    watch: Callable[[Iterable[Example]], Iterable[Example]] = iter,
) -> Draft:
    """Adds to the dataset `target`, or makes one of that name. Rows whose id is known replace their examples."""
    existing = target.current.schema if isinstance(target, Dataset) else None
    reading = Reading(found, plan, existing["properties"] if existing else {})
    examples = watch(reading.examples(table))
    if isinstance(target, str):
        with editing.new_dataset(project, user, target, reading.schema()) as draft:
            draft.put(examples, plan.skip_invalid)
        return draft
    columns = reading.schema()["properties"]
    with editing.extended(target, user, lambda schema: with_columns(schema, columns)) as draft:
        draft.put(examples, plan.skip_invalid)
    return draft


def is_data(column: Column) -> bool:
    return column.name not in RESERVED and not column.name.startswith(LABEL_PREFIX)


class Reading:
    def __init__(self, found: Survey, plan: Plan, declared: dict[str, Any]) -> None:
        self.found, self.plan = found, plan
        names = [column.name for column in found.columns]
        if unknown := [
            name for name in [*plan.types, *plan.metadata, *plan.ignore, plan.id_column] if name not in ["", *names]
        ]:
            raise Refusal(f"The file has no column {unknown[0]!r}. Its columns are: {', '.join(names)}.")
        if unknown := [kind for kind in plan.types.values() if kind not in KINDS]:
            raise Refusal(f"{unknown[0]!r} is not a type. The types are: {', '.join(KINDS)}.")
        self.kept = [column for column in found.columns if is_data(column) and column.name not in plan.ignore]
        self.dropped = [name for name in names if name in plan.ignore or name.startswith(LABEL_PREFIX)]
        # A header in another letter case means the same field.
        folded = {name.casefold(): name for name in declared if name not in names}
        self.renamed = {name: folded[name.casefold()] for name in names if name.casefold() in folded}
        self.kinds = {column.name: self._kind(column, declared) for column in self.kept}
        self.conversions = [
            (column.name, kind)
            for column in self.kept
            if (kind := self.kinds[column.name]) != ("string" if found.is_textual else column.kind)
        ]

    def _kind(self, column: Column, declared: dict[str, Any]) -> str:
        field = declared.get(self.renamed.get(column.name, column.name))
        if column.name in self.plan.types:
            return self.plan.types[column.name]
        # Cells of text take the dataset's types, so that 120 in a column of postal codes stays text.
        if field is not None and self.found.is_textual and kind_of(field) != "json":
            return kind_of(field)
        return column.kind

    def schema(self) -> dict[str, Any]:
        properties: dict[str, Any] = {}
        required = []
        for column in self.kept:
            if column.name in self.plan.metadata:
                continue
            name, kind = self.renamed.get(column.name, column.name), self.kinds[column.name]
            has_gaps = "null" in column.types or (kind != "string" and column.kind == "string")
            if kind == "trace" and any(each == {"type": "trace"} for each in properties.values()):
                kind = "string"
            if kind == "trace" or (kind == "json" and column.kind != "json"):
                properties[name] = {"type": kind}
            else:
                properties[name] = column_of(column.types if kind == column.kind else [kind, *["null"] * has_gaps])
            if column.present == self.found.row_count and not (kind == "trace" and has_gaps):
                required.append(name)
        schema = {"type": "object", "properties": properties}
        return schema if len(required) == len(properties) else schema | {"required": required}

    def examples(self, table: Table) -> Iterator[Example]:
        for number, row in table:
            faults = [("", row.reason)] if isinstance(row, Unreadable) else []
            given_id = row.get(self.plan.id_column) if self.plan.id_column else None
            for name, kind in self.conversions:
                if name in row:
                    try:
                        row[name] = convert(row[name], kind)
                    except ValueError:
                        shown = jsontext.dumps(row[name])[:80]
                        faults.append((name, f"{shown} is not {KIND_WORDS.get(kind, 'JSON')}"))
            for name in self.dropped:
                row.pop(name, None)
            if self.found.is_textual and METADATA_KEY in row:
                row[METADATA_KEY] = jsontext.parse_if_json(row[METADATA_KEY]) or {}
            metadata = {name: row.pop(name) for name in self.plan.metadata if name in row}
            example = from_object({self.renamed.get(key, key): row[key] for key in row} if self.renamed else row)
            if self.plan.id_column and not faults:
                example.id = "" if given_id is None else jsontext.as_text(given_id).strip()
                faults += [] if example.id else [(self.plan.id_column, "the id is empty")]
            example.row, example.faults, example.metadata = number, faults + example.faults, example.metadata | metadata
            yield example


def import_message(draft: Draft) -> str:
    left_out = f" Left out {draft.skipped:,} invalid row{'s' * (draft.skipped != 1)}." if draft.skipped else ""
    return f"{draft.dataset}: {draft.summary or 'nothing changed'}.{left_out}"
