"""A dataset's JSON Schema, with the column types and the defaults that the judgeval SDKs add to it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import jsonschema_rs
from jsonschema import Draft202012Validator, SchemaError
from jsonschema.validators import validator_for

from judgeval_site import jsontext, limits
from judgeval_site.errors import Refusal

TRACE_ID_PATTERN = "^[0-9a-fA-F]{32}$"
SPECIAL_TYPES: dict[str, dict[str, Any]] = {
    "trace": {"type": "string", "pattern": TRACE_ID_PATTERN},
    "session": {"type": "string"},
    "json": {},
}
# Where an example is written as one object, these keys stand beside its fields.
ID_KEY, METADATA_KEY, TRACE_KEY = "_id", "_metadata", "_trace_id"
JSON_TYPES = {
    bool: "boolean",
    int: "integer",
    float: "number",
    str: "string",
    list: "array",
    dict: "object",
    type(None): "null",
}
REASON_LENGTH = 200


class Schema:
    def __init__(self, document: Any) -> None:
        if not isinstance(document, dict) or document.get("type") != "object":
            raise Refusal('The schema must be a JSON object with "type": "object".')
        if not isinstance(document.get("properties"), dict):
            raise Refusal('The schema must declare its fields under "properties".')
        if len(jsontext.dumps(document)) > limits.SCHEMA_BYTES:
            raise Refusal(f"The schema is larger than {limits.SCHEMA_BYTES // 2**20} MB.")
        self.document = document
        self.columns: dict[str, Any] = document["properties"]
        self.required = document.get("required", list(self.columns))
        if reserved := sorted({ID_KEY, METADATA_KEY, TRACE_KEY, "_types"} & self.columns.keys()):
            raise Refusal(f"The field name {reserved[0]!r} is reserved. Choose another.")
        trace_columns = trace_columns_of(document)
        if len(trace_columns) > 1:
            raise Refusal(f"A schema may have one trace column, and this has {', '.join(trace_columns)}.")
        self.trace_column = next(iter(trace_columns), None)
        self._validator = self._compile()

    def problems(self, fields: dict[str, Any]) -> Iterator[tuple[str, str]]:
        """The field and the reason, for each way in which `fields` breaks the schema."""
        if self._validator.is_valid(fields):
            return
        for error in self._validator.iter_errors(fields):
            path = [str(step) for step in error.instance_path]
            reason = error.message
            if isinstance(error.kind, jsonschema_rs.ValidationErrorKind.Required):
                path.append(error.kind.property)
                reason = "it is required but missing"
            elif path == [self.trace_column]:
                reason = f"{jsontext.dumps(error.instance)} is not a trace id of 32 hexadecimal digits"
            half = REASON_LENGTH // 2
            yield (".".join(path), reason if len(reason) <= REASON_LENGTH else f"{reason[:half]}…{reason[-half:]}")

    def _compile(self) -> Any:
        columns = {name: self._standard(name, column) for name, column in self.columns.items()}
        return validator_of({**self.document, "properties": columns, "required": self.required})

    def _standard(self, name: str, column: Any) -> Any:
        special = SPECIAL_TYPES.get(type_of(column))
        if special is None:
            return column
        standard = {key: value for key, value in column.items() if key != "type"} | special
        if special and isinstance(self.required, list) and name not in self.required:
            standard["type"] = [standard["type"], "null"]
        return standard


def validator_of(schema: Any) -> Any:
    """For a standard JSON Schema. It never fetches anything."""
    try:
        dialect = schema if isinstance(schema, dict) and isinstance(schema.get("$schema"), str) else {}
        validator_for(dialect, default=Draft202012Validator).check_schema(schema)
        # Rows go through jsonschema-rs: it is 200 times faster, and bounds the backtracking of patterns.
        return jsonschema_rs.validator_for(schema, offline=True)
    except SchemaError as error:
        place = ".".join(map(str, error.path))
        raise Refusal(f"The schema is not valid at {place}: {error.message}.") from None
    except ValueError as error:
        cause = str(error).splitlines()[0]
        raise Refusal(f"The schema cannot be used: {cause}. A $ref must point inside it.") from None


def type_of(column: Any) -> str:
    """A column's type in words."""
    declared = column.get("type", "any") if isinstance(column, dict) else "any"
    return " or ".join(map(str, declared)) if isinstance(declared, list) else str(declared)


def trace_columns_of(schema: dict[str, Any]) -> list[str]:
    return [name for name, column in schema["properties"].items() if type_of(column) == "trace"]


def infer_schema(rows: Iterable[Mapping[str, Any]]) -> dict[str, Any]:
    """The narrowest plain schema that every row fits."""
    types: dict[str, set[type]] = {}
    counts: dict[str, int] = {}
    row_count = 0
    for row in rows:
        row_count += 1
        for name, value in row.items():
            types.setdefault(name, set()).add(type(value))
            counts[name] = counts.get(name, 0) + 1
    if not types:
        raise Refusal("Give a schema, or some examples to infer one from.")
    schema: dict[str, Any] = {
        "type": "object",
        "properties": {name: column_of(json_type(seen)) for name, seen in types.items()},
    }
    required = [name for name, count in counts.items() if count == row_count]
    return schema if len(required) == len(types) else schema | {"required": required}


def json_type(seen: set[type]) -> list[str]:
    return [name for kind, name in JSON_TYPES.items() if kind in seen and not (kind is int and float in seen)]


def column_of(types: list[str]) -> dict[str, Any]:
    return {"type": "json" if types == ["null"] else types[0] if len(types) == 1 else types}


def kind_of(column: Any) -> str:
    """A column's type apart from null: `json` unless it is one plain type, or a trace."""
    types = [name for name in type_of(column).split(" or ") if name != "null"]
    plain = len(types) == 1 and types[0] in ("string", "integer", "number", "boolean", "trace", "session")
    return types[0].replace("session", "string") if plain else "json"


def with_columns(schema: dict[str, Any], columns: dict[str, Any]) -> dict[str, Any]:
    """`schema`, with those of `columns` that it lacks as optional fields."""
    new = {name: column for name, column in columns.items() if name not in schema["properties"]}
    required = schema.get("required", list(schema["properties"]))
    return schema | {"properties": schema["properties"] | new, "required": required} if new else schema
