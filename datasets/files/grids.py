"""CSV, TSV and spreadsheets as rows of text, and where in them the table starts."""

import csv
import io
import zipfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from typing import Any

from python_calamine import CalamineError, CalamineWorkbook, CellError, SheetVisibleEnum

from judgeval_site import jsontext, limits
from judgeval_site.errors import Malformed, TooLarge

Row = tuple[int, list[str]]  # its number as a spreadsheet shows it, and its cells

SEPARATORS = ",\t;|"
SAMPLE_CHARACTERS = 2**18
SAMPLE_ROWS = 50
csv.field_size_limit(limits.CELL_LENGTH)


def open_text(path: Path) -> io.TextIOWrapper:
    return path.open(encoding="utf-8-sig", newline="")


def delimited_rows(path: Path) -> Iterator[Row]:
    with open_text(path) as file:
        sample = file.read(SAMPLE_CHARACTERS)
        file.seek(0)
        if sample.startswith("```"):
            raise Malformed("The file starts with a Markdown code fence. Remove the lines of backticks.")
        is_announced = sample[:4].lower() == "sep=" and sample[5:6] in ("\r", "\n")
        separator = sample[4] if is_announced else _separator_of(sample)
        first_line = sample.partition("\n")[0].rstrip()
        is_spaced = 0 < first_line.count(separator) == first_line.count(f"{separator} ")
        number = 0
        try:
            for number, cells in enumerate(
                csv.reader(file, delimiter=separator, skipinitialspace=is_spaced, strict=True), 1
            ):
                if number > is_announced:
                    yield number, cells
        except csv.Error as error:
            raise Malformed(
                f"Row {number + 1} has a quotation mark that is out of place or never closed ({error})."
            ) from None


def _separator_of(sample: str) -> str:
    """The one that splits the rows most evenly. A tie goes to the one that also splits the first row so."""

    def fit(separator: str) -> tuple[float, bool, int]:
        rows = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=separator), SAMPLE_ROWS)
        widths = [len(cells) for cells in rows if is_filled(cells)] or [1]
        width, rows_of_that_width = max(Counter(widths).items(), key=lambda entry: entry[::-1])
        share = rows_of_that_width / len(widths) + (widths[0] == width)
        return (share if width > 1 else 0), separator != ",", width

    best = max(SEPARATORS, key=fit)
    return best if fit(best)[0] else ","


def sheet_rows(path: Path, sheet: str) -> Iterator[Row]:
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > limits.SPREADSHEET_BYTES:
            raise TooLarge(
                f"The spreadsheet unpacks to more than {limits.SPREADSHEET_BYTES // 2**20} MB. Save it as CSV."
            )
    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as workbook:
            found = _sheet(workbook, sheet)
            for number, cells in enumerate(found.iter_rows(preserve_errors=True) if found.end else [], 1):
                yield number, [cell if type(cell) is str else _cell_text(cell) for cell in cells]
    except CalamineError as error:
        raise Malformed(f"The file is not a spreadsheet that can be read: {error}.") from None


def _sheet(workbook: CalamineWorkbook, wanted: str) -> Any:
    names = [each.name for each in workbook.sheets_metadata if wanted or each.visible == SheetVisibleEnum.Visible]
    sheets = (workbook.get_sheet_by_name(name, load_merged_cells=False) for name in names if wanted in ("", name))
    filled = [sheet for sheet in sheets if sheet.end]
    if len(filled) == 1:
        return filled[0]
    if not filled and not wanted:
        raise Malformed("The spreadsheet is empty.")
    cause = f"no filled sheet {wanted!r}" if wanted else "several sheets"
    raise Malformed(f"The spreadsheet has {cause}. Name one as the sheet to read: {', '.join(names)}.")


def _cell_text(cell: Any) -> str:
    if isinstance(cell, CellError):
        return cell.value
    if isinstance(cell, float) and cell.is_integer() and abs(cell) < 2**53:
        return str(int(cell))
    if isinstance(cell, datetime):
        return cell.date().isoformat() if cell.time() == time() else cell.isoformat()
    return jsontext.dumps(cell) if isinstance(cell, int | float) else str(cell)


def is_filled(cells: list[str]) -> bool:
    return any(cell and not cell.isspace() for cell in cells)


def header_index(sample: list[Row]) -> int:
    """Skips a title or export details, but only where a blank row or their shape sets them apart from the table."""
    filled = [{place for place, cell in enumerate(cells) if cell.strip()} for _, cells in sample]
    occupied = [index for index, places in enumerate(filled) if places]
    if not occupied:
        raise Malformed("The file is empty.")
    uses = Counter(place for places in filled for place in places)
    # The first column may have no name, as in what pandas writes.
    usual = {place for place, count in uses.items() if place and count * 2 > len(occupied)}
    header = next((index for index in occupied if usual <= filled[index]), occupied[0])
    above = [index for index in occupied if index < header]
    is_set_apart = bool(above) and not filled[header - 1]
    is_a_title = len(filled[header]) > 2 and all(len(filled[index]) == 1 for index in above)
    if is_set_apart or is_a_title:
        return header
    # Notes as wide as a narrow table differ from its header only by the colon and the blank row after them.
    blank = next((index for index in range(occupied[0], occupied[-1]) if not filled[index]), None)
    if blank and all(sample[index][1][0].rstrip().endswith(":") for index in range(occupied[0], blank)):
        return next(index for index in occupied if index > blank)
    return occupied[0]
