"""Rows as JSON Lines, CSV or a spreadsheet, streamed in flat memory."""

import csv
import io
import re
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from django.http import FileResponse, HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header

from datasets.extra_columns import label_columns
from datasets.files.cells import TYPES_KEY, encode_row, guarded
from datasets.models import DatasetVersion
from datasets.schemas import ID_KEY, METADATA_KEY, TRACE_KEY
from judgeval_site import bulk, jsontext
from judgeval_site.errors import Refusal

MEDIA_TYPES = {
    "jsonl": "application/x-ndjson",
    "csv": "text/csv; charset=utf-8",
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
}
CHUNK_ROWS = 500
EXCEL_ROWS, EXCEL_CELL_LENGTH = 1_048_576, 32_767
# Excel keeps 15 digits.
PLAIN_NUMBER = re.compile(r"(?=[-.0-9]{1,15}$)-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")

Rows = Iterable[dict[str, Any]]


def export_version(version: DatasetVersion, file_format: str) -> HttpResponseBase:
    labels = label_columns(version)
    has_own_traces = not version.trace_column and version.revisions().exclude(trace_id="").exists()

    def rows() -> Iterator[dict[str, Any]]:
        columns = ("position", "pk", "example_id", "trace_id", "metadata", "fields")
        for chunk in bulk.walk(version.revisions().values_list(*columns, named=True), "position", CHUNK_ROWS):
            for row, labelled in zip(chunk, labels.values(chunk) if labels else [{}] * len(chunk), strict=True):
                exported = {ID_KEY: row.example_id, **row.fields, **labelled}
                if row.metadata or file_format != "jsonl":
                    exported[METADATA_KEY] = row.metadata
                if has_own_traces:
                    exported[TRACE_KEY] = row.trace_id
                yield exported

    names = [ID_KEY, *version.field_names, *(labels.names if labels else []), METADATA_KEY]
    name = f"{version.dataset.name}-v{version.number}"
    return download(rows(), names + [TRACE_KEY] * has_own_traces, name, file_format)


def download(rows: Rows, names: Sequence[str], file_name: str, file_format: str) -> HttpResponseBase:
    if file_format not in MEDIA_TYPES:
        raise Refusal(f"The format must be one of {', '.join(MEDIA_TYPES)}.")
    response: HttpResponseBase
    if file_format == "xlsx":
        response = FileResponse(_spreadsheet(rows, names), content_type=MEDIA_TYPES["xlsx"])
    else:
        parts = _csv(rows, names) if file_format == "csv" else map(jsontext.lines, bulk.chunks(rows, CHUNK_ROWS))
        response = StreamingHttpResponse(parts, content_type=MEDIA_TYPES[file_format])
    response["Content-Disposition"] = content_disposition_header(True, f"{file_name}.{file_format}") or ""
    return response


def _csv(rows: Rows, names: Sequence[str]) -> Iterator[bytes]:
    def encoded(lines: Iterable[Sequence[str]]) -> bytes:
        buffer = io.StringIO()
        csv.writer(buffer).writerows(lines)
        return buffer.getvalue().encode()

    # Without the byte-order mark, Excel reads the file in the machine's own code page.
    yield "\ufeff".encode() + encoded([[*map(guarded, names), TYPES_KEY]])
    for chunk in bulk.chunks(rows, CHUNK_ROWS):
        yield encoded(encode_row(row, names) for row in chunk)


def _spreadsheet(rows: Rows, names: Sequence[str]) -> Any:
    import xlsxwriter  # few requests need it

    file = tempfile.TemporaryFile()  # noqa: SIM115 - the response closes it
    with xlsxwriter.Workbook(file, {"constant_memory": True, "use_zip64": True}) as workbook:
        sheet = workbook.add_worksheet()
        sheet.freeze_panes(1, 0)
        for place, name in enumerate([*map(guarded, names), TYPES_KEY]):
            sheet.write_string(0, place, name)
        for number, row in enumerate(rows, 1):
            if number >= EXCEL_ROWS:
                raise Refusal(f"A spreadsheet holds {EXCEL_ROWS:,} rows. Export as CSV or JSONL.")
            for place, cell in enumerate(encode_row(row, names)):
                if len(cell) > EXCEL_CELL_LENGTH:
                    where = f"Row {number:,} has {len(cell):,} characters in {[*names, TYPES_KEY][place]!r}"
                    raise Refusal(
                        f"{where}, and a spreadsheet's cell holds {EXCEL_CELL_LENGTH:,}. Export as CSV or JSONL."
                    )
                if place < len(names) and type(row.get(names[place])) in (int, float) and PLAIN_NUMBER.fullmatch(cell):
                    sheet.write_number(number, place, row[names[place]])
                elif cell.startswith("<r>") and cell.endswith("</r>"):
                    # XlsxWriter would take this for its own markup, and write it unescaped.
                    sheet.write_rich_string(number, place, cell[0], cell[1], cell[2:])
                elif cell:
                    sheet.write_string(number, place, cell)
    file.seek(0)
    return file
