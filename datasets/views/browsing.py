from collections import Counter
from typing import Any

from django.http import HttpRequest, HttpResponse, HttpResponseBase

from datasets import history, quality
from datasets.collecting import REFERENCE
from datasets.extra_columns import LABEL_PREFIX, label_columns
from datasets.files.exporting import export_version
from datasets.lookup import datasets_of, find_dataset, find_version
from datasets.models import Revision
from datasets.schemas import kind_of
from datasets.slicing import slice_options, sliced
from datasets.traces.models import Trace
from judgeval_site import jsontext
from judgeval_site.paging import list_page_of, open_page_of, page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import project_view, render_page

COLUMNS_SHOWN = 8


def dataset_context(request: HttpRequest, access: Access, dataset: str) -> dict[str, Any]:
    """What `datasets/base.html` shows."""
    found = find_dataset(access.project, dataset)
    version = find_version(found, request.GET.get("version"))
    editable = access.can(Ability.EDIT) and version == found.current
    return {"dataset": found, "version": version, "dataset_path": found.get_absolute_url(), "editable": editable}


@project_view(Ability.READ)
def dataset_list(request: HttpRequest, access: Access) -> HttpResponse:
    return render_page(request, access, "datasets/list.html", {"page": page_of(request, datasets_of(access.project))})


@project_view(Ability.READ)
def dataset_detail(request: HttpRequest, access: Access, dataset: str) -> HttpResponse:
    context = dataset_context(request, access, dataset)
    version, where = context["version"], [each for each in request.GET.getlist("where") if each]
    search = request.GET.get("q", "")
    revisions = sliced(version, where, search)
    page: Any = (
        open_page_of(request, revisions) if where or search else page_of(request, revisions, version.example_count)
    )
    columns = {name: kind_of(version.schema["properties"].get(name)) for name in version.field_names[:COLUMNS_SHOWN]}
    traces = Trace.objects.within(access.project).filter(trace_id__in=[each.trace_id for each in page])
    trace_inputs = dict(traces.values_list("trace_id", "input_preview"))
    labels = label_columns(version)
    labelled = labels.values(list(page)) if labels else [{}] * len(page)
    context |= {
        "page": page,
        "where": where,
        "is_filtered": bool(where or search),
        "slices": slice_options(version)[:500],
        "columns": [(name, "reference" if name == REFERENCE else kind) for name, kind in columns.items()],
        "columns_hidden": len(version.field_names) - len(columns),
        "label_names": [name.removeprefix(LABEL_PREFIX) for name in labels.names] if labels else [],
        "rows": [
            (
                revision,
                [
                    (kind, revision.fields.get(name), kind == "trace" and trace_inputs.get(revision.trace_id))
                    for name, kind in columns.items()
                ],
                [values.get(name) for name in labels.names] if labels else [],
            )
            for revision, values in zip(page, labelled, strict=True)
        ],
    }
    return render_page(request, access, "datasets/detail.html", context)


@project_view(Ability.READ)
def export(request: HttpRequest, access: Access, dataset: str) -> HttpResponseBase:
    return export_version(dataset_context(request, access, dataset)["version"], request.GET.get("as", "jsonl"))


@project_view(Ability.READ)
def quality_page(request: HttpRequest, access: Access, dataset: str) -> HttpResponse:
    context = dataset_context(request, access, dataset)
    findings = [(each.check.replace("_", " ").capitalize(), each) for each in quality.check_quality(context["version"])]
    return render_page(request, access, "datasets/quality.html", context | {"findings": findings})


@project_view(Ability.READ)
def versions(request: HttpRequest, access: Access, dataset: str) -> HttpResponse:
    context = dataset_context(request, access, dataset)
    listed = context["dataset"].versions.select_related("created_by").defer("schema", "slices", "checks")
    context |= {"page": page_of(request, listed.order_by("-number")), "feeds": context["dataset"].feeds.all()}
    return render_page(request, access, "datasets/versions.html", context)


@project_view(Ability.READ)
def diff(request: HttpRequest, access: Access, dataset: str) -> HttpResponse:
    context = dataset_context(request, access, dataset)
    old, new = (find_version(context["dataset"], request.GET.get(side)) for side in ("from", "to"))
    changes = history.changes_between(old, new)
    page = list_page_of(request, changes)
    revisions = Revision.objects.in_bulk([pk for change in page for pk in change[1:] if pk])
    context |= {
        "old": old,
        "new": new,
        "page": page,
        "counts": dict(Counter(change.kind for change in changes)),
        "changes": [(change, history.differing_values(change, revisions)) for change in page],
        "schemas": [jsontext.pretty(each.schema) for each in (old, new)] if old.schema != new.schema else None,
    }
    return render_page(request, access, "datasets/diff.html", context)
