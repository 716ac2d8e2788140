"""How an export writes any JSON value in a cell, and reads it back exactly.

Text is written as it is and anything else as JSON, which is what people and programs expect. Where that would be
read back wrongly (the text "42", a null, an absent field), the row's `_types` cell says so.
"""

from collections.abc import Sequence
from typing import Any

from judgeval_site import jsontext
from judgeval_site.errors import Malformed

TYPES_KEY = "_types"
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n", "'")
JSON_STARTS = frozenset("0123456789-[{tfn")


def guarded(text: str) -> str:
    """A spreadsheet shows this as text, and never runs it as a formula."""
    return f"'{text}" if text.startswith(FORMULA_STARTS) else text


def encode_row(row: dict[str, Any], names: Sequence[str]) -> list[str]:
    """The cells for `names`, and then the `_types` cell."""
    cells, types = [], {}
    for name in names:
        value = row.get(name)
        if type(value) is str:
            cells.append(guarded(value))
            if value[:1] in JSON_STARTS and not value.startswith(FORMULA_STARTS) and _decode(value) is not value:
                types[name] = "text"
        elif value is None:
            cells.append("")
            types[name] = "null" if name in row else "absent"
        else:
            cells.append(jsontext.dumps(value))
    return [*cells, jsontext.dumps(types) if types else ""]


def decode_row(cells: dict[str, str]) -> dict[str, Any]:
    types = jsontext.parse_if_json(cells.pop(TYPES_KEY))
    row: dict[str, Any] = {}
    for header, cell in cells.items():
        name = header.removeprefix("'")
        written_as = types.get(name) if isinstance(types, dict) else None
        if cell.startswith("'") or written_as == "text":
            row[name] = cell.removeprefix("'")
        elif cell or written_as != "absent":
            row[name] = None if not cell and written_as == "null" else _decode(cell)
    return row


def _decode(cell: str) -> Any:
    if cell[:1] not in JSON_STARTS:
        return cell
    try:
        return jsontext.parse(cell)
    except Malformed:
        return cell
