"""Which of a dataset's fields annotators see unless a session says otherwise."""

from collections.abc import Sequence
from typing import Any

from datasets.collecting import REFERENCE
from datasets.models import DatasetVersion
from datasets.schemas import kind_of
from judges.models import JudgeVersion
from judges.verdicts import NoVerdict

ROWS_LOOKED_AT = 200
MOSTLY = 0.9


def showable_fields(version: DatasetVersion) -> list[str]:
    return [name for name in version.field_names if kind_of(version.schema["properties"].get(name)) != "trace"]


def default_visible_fields(version: DatasetVersion, judges: Sequence[JudgeVersion]) -> list[str]:
    """Leaves out each column that looks like answers to the questions, and those named after it (`x_reason`)."""
    rows = list(version.revisions().values_list("fields", flat=True)[:ROWS_LOOKED_AT])
    names = showable_fields(version)
    recorded = {name for judge in judges if judge.spec.reads_a_verdict for name in judge.spec.fields_read}
    asked_about = {name for judge in judges for name in judge.spec.fields_read} - recorded
    answers = recorded | {
        name
        for name in names
        for judge in judges
        if name not in asked_about and _holds_answers(judge, [row.get(name) for row in rows])
    }
    hidden = {name for name in names for answer in answers if name == answer or name.startswith(f"{answer}_")}
    return [name for name in names if name in asked_about or name not in {*hidden, REFERENCE}]


def _holds_answers(judge: JudgeVersion, cells: list[Any]) -> bool:
    values = [each for cell in cells for each in (cell.values() if isinstance(cell, dict) else [cell])]
    values = [each for each in values if each not in (None, "")]
    return sum(_is_on_scale(judge, each) for each in values) >= MOSTLY * len(values)


def _is_on_scale(judge: JudgeVersion, value: Any) -> bool:
    try:
        judge.spec.read(value)
    except NoVerdict:
        return False
    return True
