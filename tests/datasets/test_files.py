"""Importing and exporting files."""

import csv
import io
import json
from itertools import count

import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.support.jobs import finish_job
from tests.support.samples import REFERENCE_DATA, needs_reference_data

CLEAN = 'id,question,score,ok\n007,"Où est, la gare?",1.5,true\n120,你好 😀,2,false\n999,مرحبا,-3,true\n'
ROWS = [
    {"id": "007", "question": "Où est, la gare?", "score": 1.5, "ok": True},
    {"id": "120", "question": "你好 😀", "score": 2, "ok": False},
    {"id": "999", "question": "مرحبا", "score": -3, "ok": True},
]
numbers = count()


def imported(api, content, file_name="rows.csv", **options):
    name = f"dataset {next(numbers)}"
    api.upload("datasets/", content, file_name, name=name, **options)
    return api.rows(name)


def delimited(separator):
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(csv.reader(io.StringIO(CLEAN)))
    return text.getvalue()


def spreadsheet(*sheets):
    workbook, file = openpyxl.Workbook(), io.BytesIO()
    for rows in sheets:
        sheet = workbook.create_sheet()
        for row in rows:
            sheet.append(list(row))
    workbook.save(file)
    return file.getvalue()


AS_CELLS = [ROWS[0].keys(), *(row.values() for row in ROWS)]


@pytest.mark.parametrize(
    ("content", "file_name"),
    [
        (CLEAN, "rows.csv"),
        ("\ufeff" + CLEAN, "ROWS.CSV"),
        (CLEAN.replace("\n", "\r"), "rows"),
        (delimited(";").replace("1.5", "1,5"), "rows.csv"),
        ("sep=;\n" + delimited(";"), "rows.csv"),
        (delimited("\t"), "rows.csv"),
        ("Support questions\n\n" + CLEAN.replace("true", "TRUE") + ",,,\n\n", "rows.csv"),
        (CLEAN.replace("\n", ",\n"), "rows.csv"),
        (spreadsheet(AS_CELLS), "rows.xlsx"),
        (spreadsheet([["Support questions"], [], *AS_CELLS]), "rows.xlsx"),
        (json.dumps(ROWS, indent=2), "rows.json"),
        (json.dumps(ROWS, indent=2), "rows.jsonl"),
        (json.dumps({"version": 1, "data": ROWS}), "rows.json"),
        ("\n\n".join(map(json.dumps, ROWS)), "rows.json"),
        (
            "".join(
                f"- id: {r['id']!r}\n  question: {r['question']}\n  score: {r['score']}\n  ok: {r['ok']}\n"
                for r in ROWS
            ),
            "a.yml",
        ),
    ],
    ids=lambda value: value if len(value) < 12 else "",
)
def test_a_file_as_people_save_it_gives_the_same_rows(api, content, file_name):
    assert imported(api, content, file_name) == ROWS


@pytest.mark.parametrize(
    ("content", "file_name", "cause"),
    [
        ("a,b\né,1\n".encode("cp1252"), "rows.csv", "not UTF-8"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "rows.csv", "Row 3: it has 3 cells"),
        ('a,b\n1,"open\n2,3\n', "rows.csv", "Row 2 has a quotation mark"),
        ("a,a\n1,2\n", "rows.csv", "'a' twice"),
        ("a,b\n", "rows.csv", "no rows"),
        ('{"a": 1}\n{"a": \n', "rows.jsonl", "Row 2: it is not valid JSON"),
        (spreadsheet(AS_CELLS, AS_CELLS), "rows.xlsx", "several sheets"),
        ("not a workbook", "rows.xlsx", "not a spreadsheet"),
        ("a: &a [*a]", "rows.yaml", "nested"),
    ],
    ids=lambda value: value if len(value) < 32 else "",
)
def test_a_file_that_cannot_be_read_is_refused_with_its_cause(api, content, file_name, cause):
    response = api.client.post(f"{api.prefix}datasets/", {"name": "d", "file": upload_of(content, file_name)})
    assert response.status_code in (400, 422) and cause in response.json()["detail"]
    assert api.all("datasets/") == []


def upload_of(content, file_name):
    return SimpleUploadedFile(file_name, content.encode() if isinstance(content, str) else content)


def test_types_come_from_every_row_and_no_value_is_changed(api):
    lines = [f'{n},9007199254740993,"{{""a"": [{n}]}}","1,234",' for n in range(300)]
    rows = imported(api, "\n".join(["n,big,nested,either,gap", *lines, 'n/a,1,[],"2,345",5']))
    assert rows[0] == {"n": "0", "big": 9007199254740993, "nested": {"a": [0]}, "either": "1,234", "gap": None}
    assert imported(api, "- {zip: 007, country: no, at: 1:30, day: 2026-01-02}", "a.yaml") == [
        {"zip": "007", "country": "no", "at": "1:30", "day": "2026-01-02"}
    ]


def test_importing_again_updates_by_id_and_invalid_rows_are_left_out_only_on_request(api):
    api.upload("datasets/", CLEAN, "rows.csv", name="d", id_column="id", metadata="ok")
    again = "ID,Question,Score,ok\n120,Edited,4,true\n5,New,much,true\n"
    options = {"id_column": "ID", "metadata": "ok"}
    assert "Row 3, column 'Score'" in api.upload("datasets/d/import/", again, "rows.csv", 422, **options)["detail"]
    reply = api.upload("datasets/d/import/", again, "rows.csv", skip_invalid=True, **options)
    assert (reply["version"], reply["changed"], reply["added"], reply["skipped"]) == (2, 1, 0, 1)
    assert api.rows("d")[1] == {"id": "120", "question": "Edited", "score": 4}
    assert len(api.all("datasets/d/examples/?where=ok=true")) == 3


texts = st.text(max_size=8) | st.sampled_from(
    ["", " ", "007", "42", "null", "=1+1", "'a", "-5", "a\r\nb", "_x0041_", "<r>a</r>"]
)
scalars = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | texts
values = st.recursive(
    scalars, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(texts, inner, max_size=2), max_leaves=4
)
examples = st.fixed_dictionaries(
    {"a": values}, optional={"=b": values, "_metadata": st.dictionaries(texts, scalars, max_size=2)}
)


@pytest.mark.parametrize("file_format", ["jsonl", "csv", "xlsx"])
@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(st.lists(examples, min_size=1, max_size=6))
def test_importing_an_export_gives_the_same_content(api, file_format, rows):
    name = f"dataset {next(numbers)}"
    api.post("datasets/", {"name": name, "examples": rows})
    api.upload(
        "datasets/", api.download(f"datasets/{name}/export/?as={file_format}"), f"a.{file_format}", name=f"{name} again"
    )
    first, second = (api.all(f"datasets/{each}/examples/") for each in (name, f"{name} again"))
    assert json.dumps(first, sort_keys=True) == json.dumps(second, sort_keys=True)


def test_an_export_is_safe_and_readable_in_a_spreadsheet(api):
    api.post("datasets/", {"name": "d", "examples": [{"_id": "@a", "text": "=HYPERLINK(1)", "n": -2, "word": "你好"}]})
    exported = api.download("datasets/d/export/?as=csv")
    assert exported.startswith(b"\xef\xbb\xbf_id,") and "'@a,'=HYPERLINK(1),-2,你好" in exported.decode()
    sheet = openpyxl.load_workbook(io.BytesIO(api.download("datasets/d/export/?as=xlsx"))).active
    assert [cell.data_type for cell in sheet[2][:4]] == ["s", "s", "n", "s"]
    api.post("datasets/d/examples/", {"examples": [{"text": "x" * 40_000, "n": 1, "word": ""}]})
    assert "Export as CSV" in api.get("datasets/d/export/?as=xlsx", 422)["detail"]


def test_the_page_previews_a_file_and_imports_it_as_retyped(api, signed_in):
    client = signed_in("editor")
    preview = client.post("/p/support/datasets/import/", {"file": upload_of(CLEAN, "rows.csv")}).url
    assert "3 rows" in client.get(preview).text
    page = finish_job(client, client.post(preview, {"name": "d", "type-1": "integer"}))
    assert "Row 2, column &#x27;question&#x27;" in page.text and api.all("datasets/") == []
    page = finish_job(
        client, client.post(preview, {"name": "d", "type-2": "string", "use-3": "metadata", "id_column": "id"})
    )
    assert "3 added" in page.text
    first = api.all("datasets/d/examples/")[0]
    assert (first["id"], first["fields"]["score"], first["metadata"]) == ("007", "1.5", {"ok": True})


def test_the_command_imports_a_file(api, transactional_db, tmp_path):
    (file := tmp_path / "rows.csv").write_text(CLEAN)
    call_command("importfile", file, project="support")
    assert api.rows("rows") == ROWS
    with pytest.raises(CommandError, match="No such file"):
        call_command("importfile", tmp_path / "absent.csv", project="support")


@needs_reference_data
@pytest.mark.parametrize("folder", ["datasets", "judges", "csv-spectrum"])
def test_public_files_import_as_other_readers_read_them(api, folder):
    for path in (REFERENCE_DATA / folder).iterdir():
        rows = imported(api, path.read_bytes(), path.name)
        if path.suffix == ".csv":
            with path.open(encoding="utf-8-sig", newline="") as file:
                expected = list(csv.DictReader(file))
        elif path.suffix == ".xlsx":
            header, *cells = openpyxl.load_workbook(path).active.values
            expected = [{k: v or "" for k, v in zip(header, row, strict=True) if k} for row in cells if any(row)]
        else:
            text = path.read_text()
            expected = (
                json.loads(text) if path.suffix == ".json" else [json.loads(each) for each in text.split("\n") if each]
            )
        assert len(rows) == len(expected), path
        for row, wanted in zip(rows, expected, strict=True):
            assert row.keys() == wanted.keys(), path
            assert all(row[key] == value or row[key] == json.loads(value or "null") for key, value in wanted.items()), (
                path
            )


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["1,234.25", "−3", "0.5"], [1234.25, -3, 0.5]),
        (["1.234,25", "−3", "1 000,5"], [1234.25, -3, 1000.5]),
        (["1,234", "2,345"], None),
        (["1.234,25", "1.234"], None),
        (["10.100.200.250", "1,234,567"], None),
    ],
)
def test_grouped_digits_are_a_number_only_where_they_can_mean_nothing_else(api, cells, expected):
    content = "name\tamount\n" + "".join(f"a\t{cell}\n" for cell in cells)
    assert [each["amount"] for each in imported(api, content)] == (expected or cells)
