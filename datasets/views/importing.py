from collections import Counter
from pathlib import Path
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from datasets import background
from datasets.files.as_traces import is_otlp
from datasets.files.uploads import keep_upload, survey_of
from datasets.forms import TYPE_CHOICES, USES, CollectForm, ImportForm, MappingForm, UploadForm
from datasets.models import Upload
from datasets.traces.filtering import filter_from, matching_traces
from judgeval_site.fields import storable
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, form_page, project_view
from judgeval_site.projects.forms import refusals_shown_on
from judgeval_site.projects.jobs import start_job

TRACES_SURVEYED, ATTRIBUTES_OFFERED = 500, 30


@project_view(Ability.EDIT, methods=FORM)
def upload(request: HttpRequest, access: Access, area: str) -> HttpResponse:
    form = UploadForm(request.POST or None, request.FILES or None)
    if form.is_valid():
        with refusals_shown_on(form):
            kept = keep_upload(access.project, **form.cleaned_data)
            return redirect(f"{request.path}{kept.pk}/?{request.GET.urlencode()}")
    back = (area.capitalize(), reverse(area, args=[access.project.handle]))
    title, lead = {
        "datasets": ("Import a file", "You see its columns, and can change their types, before anything is stored."),
        "traces": (
            "Upload traces",
            "OTLP JSON, chat transcripts with a messages column, or any table of inputs and outputs.",
        ),
    }[area]
    return form_page(request, access, form, title, "Continue", back, lead=lead)


@project_view(Ability.EDIT, methods=FORM)
def preview(request: HttpRequest, access: Access, upload_id: UUID) -> HttpResponse:
    kept = Upload.objects.find(access.project, pk=upload_id)
    found, initial = survey_of(kept), {"name": Path(kept.name).stem, "dataset": request.GET.get("dataset")}
    form = ImportForm(request.POST or None, project=access.project, found=found, initial=initial)
    if form.is_valid():
        arguments = {"upload_id": kept.pk, "plan": form.plan(), **form.target()}
        return redirect(
            start_job(access, f"Importing {kept}", background.import_upload, request.get_full_path(), **arguments)
        )
    options = {"types": TYPE_CHOICES, "uses": USES, "found": found}
    back = ("Datasets", reverse("datasets", args=[access.project.handle]))
    return form_page(request, access, form, f"Import {kept}", "Import", back, "datasets/preview.html", **options)


@project_view(Ability.EDIT, methods=FORM)
def map_columns(request: HttpRequest, access: Access, upload_id: UUID) -> HttpResponse:
    kept = Upload.objects.find(access.project, pk=upload_id)
    found = survey_of(kept)
    form = MappingForm(request.POST or None, found=found)
    lead = f"{found.row_count:,} rows. Each becomes a trace."
    if is_otlp(found):
        form.fields, lead = {}, "It is an OTLP export, so there is nothing to map."
    if form.is_valid():
        arguments = {"upload_id": kept.pk, "mapping": form.cleaned_data}
        return redirect(
            start_job(access, f"Uploading {kept}", background.import_upload_as_traces, request.path, **arguments)
        )
    back = ("Traces", reverse("traces", args=[access.project.handle]))
    return form_page(request, access, form, f"Upload {kept}", "Upload as traces", back, lead=lead)


@project_view(Ability.EDIT, methods=FORM)
def collect(request: HttpRequest, access: Access) -> HttpResponse:
    wanted, selected = filter_from(request.GET), [storable(each) for each in request.GET.getlist("trace")]
    traces = matching_traces(access.project, wanted)
    traces = traces.filter(trace_id__in=selected) if selected else traces
    keys = Counter(key for facets in traces.values_list("facets", flat=True)[:TRACES_SURVEYED] for key in dict(facets))
    form = CollectForm(
        request.POST or None,
        initial={name: name in request.GET for name in ("history", "copy_input")},
        project=access.project,
        attributes=sorted(key for key, _ in keys.most_common(ATTRIBUTES_OFFERED)),
        is_selection=bool(selected),
    )
    if form.is_valid():
        data = form.cleaned_data
        sample, recipe = (
            {key: data[key] for key in keys if key in data}
            for keys in (("size", "stratify_by"), ("metadata", "copy_input", "copy_output", "history"))
        )
        arguments = {
            "selected": selected,
            "wanted": wanted,
            "sample": sample,
            "recipe": recipe,
            "every": data.get("every"),
        }
        job = start_job(
            access, "Adding traces", background.collect, request.get_full_path(), **arguments, **form.target()
        )
        return redirect(job)
    count, back = traces.count(), ("Traces", reverse("traces", args=[access.project.handle]))
    lead = f"{count:,} trace{'s' * (count != 1)} {'selected' if selected else 'match'}. Each example names its trace."
    return form_page(request, access, form, "Add to a dataset", "Add", back, lead=lead)
