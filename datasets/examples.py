"""An example on its way into a dataset, and what can be wrong with it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from datasets.schemas import ID_KEY, METADATA_KEY, TRACE_ID_PATTERN, TRACE_KEY, Schema
from judgeval_site import limits
from judgeval_site.errors import Refusal


class Example(Struct):
    fields: dict[str, Any]
    id: str = ""  # made up when empty
    metadata: dict[str, Any] = {}
    trace_id: str = ""  # for a schema with no trace column
    row: int = 0  # its number in a file
    faults: list[tuple[str, str]] = []  # fields and reasons, found while reading it


class Problem(Struct):
    position: int  # counted from 1
    field: str
    reason: str
    unit: str = "Example"

    def __str__(self) -> str:
        part = f", {'column' if self.unit == 'Row' else 'field'} {self.field!r}" if self.field else ""
        return f"{self.unit} {self.position}{part}: {self.reason}."


class BadExamples(Refusal):
    NAMED_IN_MESSAGE = 5

    def __init__(self, problems: Sequence[Problem], lead: str = "") -> None:
        named = " ".join(map(str, problems[: self.NAMED_IN_MESSAGE]))
        more = " There are more problems." if len(problems) > self.NAMED_IN_MESSAGE else ""
        super().__init__(f"{lead}{named}{more} Nothing was stored.", problems[: limits.REPORTED_PROBLEMS])


def from_objects(objects: Any) -> list[Example]:
    if not isinstance(objects, list):
        raise Refusal("The examples must be a list of objects.")
    return [from_object(each) for each in objects]


def from_object(fields: Any) -> Example:
    """Reads an object of fields with an optional `_id`, `_metadata` and `_trace_id`."""
    if not isinstance(fields, dict):
        return Example({}, faults=[("", "it is not an object of fields")])
    example_id, metadata = fields.pop(ID_KEY, ""), fields.pop(METADATA_KEY, {})
    if type(example_id) not in (str, int):
        return Example(fields, faults=[(ID_KEY, "it is neither text nor a whole number")])
    if not isinstance(metadata, dict):
        return Example(fields, faults=[(METADATA_KEY, "it is not an object")])
    return Example(fields, str(example_id), metadata, str(fields.pop(TRACE_KEY, None) or ""))


def problems_of(example: Example, schema: Schema) -> Iterator[tuple[str, str]]:
    """The field and the reason, for each thing that keeps `example` out of a dataset."""
    yield from example.faults or schema.problems(example.fields)
    if len(example.id) > limits.NAME_LENGTH or "\0" in example.id:
        yield ID_KEY, f"an id has at most {limits.NAME_LENGTH} characters, and no NUL"
    if example.trace_id and not re.fullmatch(TRACE_ID_PATTERN, example.trace_id):
        yield TRACE_KEY, "it is not a trace id of 32 hexadecimal digits"
