"""Ground truth beside a dataset's examples, on its page and in its exports."""

from collections.abc import Sequence
from typing import Any

from django.db.models import Exists, OuterRef
from django.dispatch import receiver

from datasets.extra_columns import LABEL_PREFIX, label_columns_wanted
from datasets.models import DatasetVersion
from judges.labeling.models import Label, Source
from judges.labeling.truth import labelled
from judges.lookup import judges_of
from judges.models import Judge


class TruthColumns:
    def __init__(self, version: DatasetVersion, judges: list[Judge]) -> None:
        self.dataset_id, self.judges = version.dataset_id, judges
        by_model = Label.objects.filter(dataset=self.dataset_id, source=Source.MODEL, replaced_at=None)
        marked = set(by_model.values_list("judge", flat=True).distinct())
        self.names: Sequence[str] = [
            f"{LABEL_PREFIX}{each.name}{' (model-labelled)' * (each.pk in marked)}" for each in judges
        ]

    def values(self, revisions: Sequence[Any]) -> list[dict[str, Any]]:
        rows: list[dict[str, Any]] = [{} for _ in revisions]
        for name, judge in zip(self.names, self.judges, strict=True):
            truths = labelled(judge.current, self.dataset_id, {each.example_id: each.pk for each in revisions}).truths
            for row, revision in zip(rows, revisions, strict=True):
                truth = truths.get((revision.example_id, revision.trace_id))
                row[name] = truth and truth.value
        return rows


@receiver(label_columns_wanted)
def truth_columns(version: DatasetVersion, **signal: Any) -> TruthColumns | None:
    has_labels = Exists(Label.objects.filter(judge=OuterRef("pk"), dataset=version.dataset_id, replaced_at=None))
    judges = list(judges_of(version.dataset.project).filter(has_labels))
    return TruthColumns(version, judges) if judges else None
