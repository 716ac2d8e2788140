"""An example on its way into a dataset, and what can be wrong with it."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec import Struct

from datasets.schemas import ID_KEY, METADATA_KEY, TRACE_ID_PATTERN, Schema
from judgeval_site import jsontext, limits
from judgeval_site.errors import Refusal


class Example(Struct):
    fields: dict[str, Any]
    id: str = ""  # made up when empty
    metadata: dict[str, Any] = {}
    trace_id: str = ""  # for a schema with no trace column


class Problem(Struct):
    position: int  # counted from 1
    field: str
    reason: str

    def __str__(self) -> str:
        place = f"Example {self.position}" + (f", field {self.field!r}" if self.field else "")
        return f"{place}: {self.reason}."


class BadExamples(Refusal):
    NAMED_IN_MESSAGE = 5

    def __init__(self, problems: Sequence[Problem]) -> None:
        named = " ".join(map(str, problems[: self.NAMED_IN_MESSAGE]))
        more = " There are more problems." if len(problems) > self.NAMED_IN_MESSAGE else ""
        super().__init__(f"{named}{more} Nothing was stored.", problems[: limits.REPORTED_PROBLEMS])


def from_objects(objects: Any) -> list[Example]:
    """Reads examples written as objects of fields, each with an optional `_id` and `_metadata`."""
    if not isinstance(objects, list):
        raise Refusal("The examples must be a list of objects.")
    examples = []
    for position, fields in enumerate(objects, 1):
        if not isinstance(fields, dict):
            raise BadExamples([Problem(position, "", "it is not an object of fields")])
        example_id, metadata = fields.pop(ID_KEY, ""), fields.pop(METADATA_KEY, {})
        if type(example_id) not in (str, int):
            raise BadExamples([Problem(position, ID_KEY, "it is neither text nor a whole number")])
        if not isinstance(metadata, dict):
            raise BadExamples([Problem(position, METADATA_KEY, "it is not an object")])
        examples.append(Example(fields, str(example_id), metadata))
    return examples


def problems_of(example: Example, schema: Schema) -> Iterator[tuple[str, str]]:
    """The field and the reason, for each thing that keeps `example` out of a dataset."""
    yield from schema.problems(example.fields)
    if len(example.id) > limits.NAME_LENGTH or "\0" in example.id:
        yield ID_KEY, f"an id has at most {limits.NAME_LENGTH} characters, and no NUL"
    if example.metadata and "\\u0000" in jsontext.dumps(example.metadata).replace("\\\\", ""):
        yield METADATA_KEY, "metadata cannot hold a NUL character"
    if example.trace_id and not re.fullmatch(TRACE_ID_PATTERN, example.trace_id):
        yield "offline_trace_id", "it is not a trace id of 32 hexadecimal digits"
