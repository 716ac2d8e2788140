"""A file of any supported format as numbered rows of named values. It is read anew each time, in flat memory."""

import zipfile
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from datasets.files import grids
from datasets.files.cells import TYPES_KEY, decode_row
from datasets.files.documents import document_rows, line_rows
from datasets.schemas import ID_KEY
from judgeval_site import limits
from judgeval_site.errors import Malformed, TooLarge

FORMATS = {
    **dict.fromkeys([".csv", ".tsv", ".tab", ".txt"], "delimited"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xls", ".ods"], "sheet"),
    **dict.fromkeys([".jsonl", ".ndjson"], "lines"),
    **dict.fromkeys([".yaml", ".yml"], "yaml"),
    ".json": "json",
}


class Unreadable(dict):
    """A row that could not be read. It stands in its place, so that the rows after it are still checked."""

    def __init__(self, reason: str) -> None:
        super().__init__()
        self.reason = reason


class Table:
    def __init__(self, path: Path, file_name: str, sheet: str = "") -> None:
        self.path, self.sheet = path, sheet
        self.format = FORMATS.get(Path(file_name).suffix.lower()) or _format_by_content(path)
        self.notes: dict[str, None] = {}
        # Whether values are all text, whose types have to be inferred. Known once a row has been read.
        self.is_textual = False

    def __iter__(self) -> Iterator[tuple[int, dict[str, Any]]]:
        try:
            if self.format in ("delimited", "sheet"):
                yield from self._grid_rows()
                return
            rows = line_rows(self.path) if self.format == "lines" else document_rows(self.path, self.format)
            for number, row in rows:
                reason = str(row) if isinstance(row, Malformed) else "it is not an object of fields"
                yield number, row if isinstance(row, dict) else Unreadable(reason)
        except UnicodeError:
            raise Malformed("The file is not UTF-8 text. Save it as “CSV UTF-8”, as UTF-8, or as .xlsx.") from None

    def _grid_rows(self) -> Iterator[tuple[int, dict[str, Any]]]:
        rows = grids.sheet_rows(self.path, self.sheet) if self.format == "sheet" else grids.delimited_rows(self.path)
        sample = list(islice(rows, grids.SAMPLE_ROWS))
        start = grids.header_index(sample)
        header_number, header = sample[start]
        if any(grids.is_filled(cells) for _, cells in sample[:start]):
            self.notes[f"Row {header_number} is taken as the header, and what stands above it is left out."] = None
        is_export = ID_KEY in header and TYPES_KEY in header
        self.is_textual = not is_export
        names = header if is_export else _names(header, header_number)
        unnamed = [place for place, name in enumerate(names) if not name and not is_export]
        for number, cells in chain(sample[start + 1 :], rows):
            if not grids.is_filled(cells):
                continue
            if grids.is_filled(cells[len(names) :]):
                hint = "Put text that holds the separator in quotation marks"
                yield number, Unreadable(f"it has {len(cells)} cells, and the header has {len(names)}. {hint}")
            elif stray := [place + 1 for place in unnamed if place and place < len(cells) and cells[place].strip()]:
                raise Malformed(f"Column {stray[0]} has a value in row {number}, but no name in row {header_number}.")
            else:
                row = dict(zip(names, chain(cells, [""] * (len(names) - len(cells))), strict=False))
                if unnamed:
                    row = ({"index": cells[0]} if unnamed[0] == 0 and cells[0].strip() else {}) | row
                    del row[""]
                yield number, decode_row(row) if is_export else row


def _names(header: list[str], number: int) -> list[str]:
    names = [cell.strip() for cell in header]
    if sum(map(bool, names)) > limits.COLUMNS:
        raise TooLarge(f"The file has more than {limits.COLUMNS:,} columns.")
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise Malformed(f"The header in row {number} has the column {repeated[0]!r} twice. Rename one.")
    return names


def _format_by_content(path: Path) -> str:
    if zipfile.is_zipfile(path):
        return "sheet"
    with path.open("rb") as file:
        return "json" if file.read(4096).lstrip(b"\xef\xbb\xbf \t\r\n")[:1] in (b"{", b"[") else "delimited"
