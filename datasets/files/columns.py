"""What type each column of a file has, judged from all its rows, and turning its values into that type."""

import math
import re
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from msgspec import Struct

from datasets.files.tables import Table, Unreadable
from datasets.schemas import TRACE_ID_PATTERN, json_type
from judgeval_site import jsontext, limits
from judgeval_site.errors import Malformed, TooLarge

# No leading zeros and no plus sign: those are codes and phone numbers.
INTEGER = re.compile(r"-?(0|[1-9][0-9]{0,4000})")
NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")
DECIMAL_COMMA = re.compile(r"-?(0|[1-9][0-9]*),([0-9]{1,2}|[0-9]{4,})|-?0,[0-9]+")
# Only with a fraction: alone, 1,234,567 may be a list, and 10.100.200.250 an address.
GROUPED = re.compile(r"-?[1-9][0-9]{0,2}(,[0-9]{3})+\.[0-9]+")
GROUPED_DECIMAL_COMMA = re.compile(r"-?[1-9][0-9]{0,2}([.\s][0-9]{3})+,[0-9]+")
BOOLEANS = {"true": True, "false": False}
SAMPLES = 3


def _integer(text: str) -> int:
    if not INTEGER.fullmatch(text):
        raise ValueError
    return int(text)


def _number(text: str) -> int | float:
    if INTEGER.fullmatch(text):
        return int(text)
    if not NUMBER.fullmatch(text) or not math.isfinite(number := float(text)):
        raise ValueError
    # Programs print up to 17 digits for a float. More than that would be lost.
    if len(text) > 17 and len(Decimal(text).normalize().as_tuple().digits) > 17:
        raise ValueError
    return number


def _point_number(text: str) -> int | float:
    text = text.replace("−", "-")
    return _number(text.replace(",", "") if GROUPED.fullmatch(text) else text)


def _comma_number(text: str) -> int | float:
    """1,234 is left as text, because it could be either of two numbers."""
    text = text.replace("−", "-")
    if GROUPED_DECIMAL_COMMA.fullmatch(text):
        return _number(re.sub(r"[.\s]", "", text).replace(",", "."))
    return _number(text.replace(",", ".")) if DECIMAL_COMMA.fullmatch(text) else _integer(text)


def _boolean(text: str) -> bool:
    if text.lower() not in BOOLEANS:
        raise ValueError
    return BOOLEANS[text.lower()]


def _container(text: str) -> Any:
    if text[0] not in "[{":
        raise ValueError
    return _json(text)


def _json(text: str) -> Any:
    try:
        return jsontext.parse(text)
    except Malformed:
        raise ValueError from None


def _trace(text: str) -> str:
    if not re.fullmatch(TRACE_ID_PATTERN, text):
        raise ValueError
    return text


def _chosen_number(text: str) -> int | float:
    text = re.sub(r"^\+?(-?)0*(?=[0-9])", r"\1", text.replace("−", "-"))
    return _comma_number(text) if text.rfind(",") > text.rfind(".") else _point_number(text)


def _chosen_integer(text: str) -> int:
    if (number := _chosen_number(text)) != int(number):
        raise ValueError
    return int(number)


Reader = Callable[[str], Any]
# Tried in this order. A column has the first type that all of its filled cells have.
INFERRED: list[tuple[str, Reader]] = [
    ("boolean", _boolean),
    ("integer", _integer),
    ("number", _point_number),
    ("number", _comma_number),
    ("json", _container),
]
# A type that a person has chosen is read more freely.
CHOSEN: dict[str, Reader] = {
    "integer": _chosen_integer,
    "number": _chosen_number,
    "boolean": lambda text: _boolean({"yes": "true", "1": "true", "no": "false", "0": "false"}.get(text.lower(), text)),
    "json": _json,
    "trace": _trace,
}
KINDS = ["string", *CHOSEN]


class Column(Struct):
    name: str
    kind: str  # one of KINDS
    types: list[str]  # the JSON types of its values, once read as `kind`
    present: int
    samples: list[str]


class Survey(Struct):
    row_count: int
    columns: list[Column]
    is_textual: bool
    notes: list[str]


class _Seen:
    def __init__(self, name: str) -> None:
        self.name = name
        self.readers = [*([("trace", _trace)] if name.lower() in ("trace", "trace_id") else []), *INFERRED]
        self.types: set[type] = set()
        self.present = self.filled = 0
        self.samples: list[str] = []
        self.spoiler = ""

    def see_text(self, number: int, cell: str) -> None:
        self.present += 1
        if not self.readers or not (text := cell.strip()):
            return
        fitting: list[tuple[str, Reader]] = []
        for kind, read in self.readers:
            try:
                value = read(text)
            except ValueError:
                continue
            if not fitting:
                self.types.add(type(value))
            fitting.append((kind, read))
        if not fitting and self.filled:
            self.spoiler = f"The column {self.name!r} is read as text, because row {number} has {text[:40]!r}."
        self.readers, self.filled = fitting, self.filled + 1

    def see_value(self, number: int, value: Any) -> None:
        self.present += 1
        self.types.add(type(value))
        if self.readers and value is not None:
            is_trace = self.readers[0][0] == "trace" and type(value) is str and re.fullmatch(TRACE_ID_PATTERN, value)
            self.readers = self.readers if is_trace else []
            self.filled += 1

    def column(self, is_textual: bool) -> Column:
        if self.readers and self.filled and (is_textual or self.types == {str}):
            kind, types = self.readers[0][0], self.types | ({type(None)} if self.filled < self.present else set())
        else:
            types = {str} if is_textual else self.types
            plain = json_type(types - {type(None)}) if types != {type(None)} else []
            kind = plain[0] if len(plain) == 1 and plain[0] in KINDS else "json"
        return Column(self.name, kind, json_type(types), self.present, self.samples)


def survey(table: Table) -> Survey:
    seen: dict[str, _Seen] = {}
    row_count, first_unreadable = 0, ""
    for number, row in table:
        row_count += 1
        if isinstance(row, Unreadable):
            first_unreadable = first_unreadable or f" Row {number}: {row.reason}."
        for name, value in row.items():
            if (column := seen.get(name)) is None:
                if len(seen) == limits.COLUMNS:
                    raise TooLarge(f"The file has more than {limits.COLUMNS:,} columns.")
                column = seen[name] = _Seen(name)
            (column.see_text if table.is_textual else column.see_value)(number, value)
            if len(column.samples) < SAMPLES and value not in (None, ""):
                column.samples.append(jsontext.as_text(value)[:80])
    if not seen:
        raise Malformed(f"The file has no rows to import.{first_unreadable}")
    notes = [*table.notes, *(column.spoiler for column in seen.values() if column.spoiler)]
    return Survey(row_count, [each.column(table.is_textual) for each in seen.values()], table.is_textual, notes)


def convert(value: Any, kind: str) -> Any:
    """`value` as a `kind`, or ValueError. A blank cell is null, except in a column of text."""
    if value is None or kind == "string":
        return value if value is None else jsontext.as_text(value)
    text = jsontext.as_text(value).strip()
    return CHOSEN[kind](text) if text else None
