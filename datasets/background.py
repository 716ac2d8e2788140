"""The imports that pages hand to a worker."""

from functools import partial
from pathlib import Path
from typing import Any

import msgspec
from django.urls import reverse

from datasets.collecting import Recipe, Sample, collect_traces, sample_of
from datasets.feeds import create_feed
from datasets.files.as_traces import Mapping, import_traces, is_otlp
from datasets.files.importing import Plan, import_message, import_table
from datasets.files.uploads import survey_of, table_of
from datasets.lookup import find_dataset
from datasets.models import Upload
from datasets.traces.filtering import TraceFilter, matching_traces
from judgeval_site.projects.jobs import Progress


def import_upload(progress: Progress, upload_id: str, dataset_id: str, name: str, plan: dict) -> dict[str, Any]:
    project, user = progress.job.project, progress.job.user
    upload = Upload.objects.find(project, pk=upload_id)
    target, found = find_dataset(project, dataset_id) if dataset_id else name, survey_of(upload)
    with table_of(upload) as table:
        watch = partial(progress.counting, total=found.row_count)
        draft = import_table(project, user, target, table, found, msgspec.convert(plan, Plan), watch)
    upload.delete()
    return {"url": draft.dataset.get_absolute_url(), "message": import_message(draft)}


def import_upload_as_traces(progress: Progress, upload_id: str, mapping: dict) -> dict[str, Any]:
    project = progress.job.project
    upload = Upload.objects.find(project, pk=upload_id)
    found = survey_of(upload)
    with table_of(upload) as table:
        watch = partial(progress.counting, total=found.row_count)
        count = import_traces(project, table, found, msgspec.convert(mapping, Mapping), Path(upload.name).stem, watch)
    upload.delete()
    own = {} if is_otlp(found) else {"name": Path(upload.name).stem}
    return {
        "url": reverse("traces", args=[project.handle], query=own),
        "message": f"{upload}: {count:,} trace{'s' * (count != 1)}.",
    }


def collect(
    progress: Progress,
    dataset_id: str,
    name: str,
    selected: list,
    wanted: dict,
    sample: dict,
    recipe: dict,
    every: int | None,
) -> dict[str, Any]:
    project, user = progress.job.project, progress.job.user
    trace_filter, taken = msgspec.convert(wanted, TraceFilter), msgspec.convert(recipe, Recipe)
    traces = matching_traces(project, trace_filter)
    keys = sample_of(traces.filter(trace_id__in=selected) if selected else traces, msgspec.convert(sample, Sample))
    target = find_dataset(project, dataset_id) if dataset_id else name
    draft = collect_traces(project, user, target, keys, taken, partial(progress.counting, total=len(keys)))
    if every:
        create_feed(draft.dataset, user, trace_filter, taken, every)
    return {"url": draft.dataset.get_absolute_url(), "message": import_message(draft)}
