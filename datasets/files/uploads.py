"""Uploaded files. One that a worker will read is kept in the database, which is all that machines share."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from typing import Any

import msgspec
from django.utils import timezone

from datasets.files.columns import Survey, survey
from datasets.files.tables import Table
from datasets.models import Upload
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project

PART_BYTES = 2**21
LIFETIME = timedelta(days=1)


@contextmanager
def _on_disk(parts: Iterable[Any], name: str, sheet: str) -> Iterator[Table]:
    with tempfile.NamedTemporaryFile() as file:
        file.writelines(parts)
        file.flush()
        yield Table(Path(file.name), name, sheet)


def table_in(file: Any, sheet: str = "") -> Any:
    return _on_disk(file.chunks(PART_BYTES), file.name, sheet)


def keep_upload(project: Project, file: Any, sheet: str = "") -> Upload:
    """Refuses a file that cannot be read."""
    Upload.objects.filter(created_at__lt=timezone.now() - LIFETIME).delete()
    with table_in(file, sheet) as table:
        found = msgspec.to_builtins(survey(table))
    upload = Upload.objects.create(project=project, name=storable(file.name), sheet=sheet, survey=found)
    for part in file.chunks(PART_BYTES):
        upload.parts.create(data=part)
    return upload


def survey_of(upload: Upload) -> Survey:
    return msgspec.convert(upload.survey, Survey)


def table_of(upload: Upload) -> Any:
    ids = list(upload.parts.order_by("pk").values_list("pk", flat=True))
    return _on_disk((upload.parts.get(pk=pk).data for pk in ids), upload.name, upload.sheet)
