"""Lets a higher package put its own columns beside a dataset's examples, on the page and in exports."""

from collections.abc import Sequence
from typing import Any, Protocol

from django.dispatch import Signal

from datasets.models import DatasetVersion

# An import leaves columns with this prefix out, so that labels never become fields that a judge could read.
LABEL_PREFIX = "_label:"

# Sent with `version`. A receiver returns `LabelColumns`, or None.
label_columns_wanted = Signal()


class LabelColumns(Protocol):
    names: Sequence[str]

    def values(self, revisions: Sequence[Any]) -> list[dict[str, Any]]:
        """By column name, for each row with a `pk`, `example_id` and `trace_id`. Called a chunk at a time."""


def label_columns(version: DatasetVersion) -> LabelColumns | None:
    answers: list[Any] = label_columns_wanted.send(None, version=version)
    return next((columns for _, columns in answers if columns), None)
