"""The ways to get labels that a judge's Alignment tab offers."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judges.labeling import importing, sessions
from judges.labeling.forms import ImportLabelsForm, PickDatasetForm
from judges.lookup import find_judge
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, form_page, project_view
from judgeval_site.projects.forms import refusals_shown_on


@project_view(Ability.EDIT, methods=FORM)
def label_dataset(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    found = find_judge(access.project, judge)
    form = PickDatasetForm(request.POST or None, initial=request.GET.dict(), project=access.project)
    if form.is_valid():
        start = sessions.confirming_session if "confirm" in request.POST else sessions.own_session
        with refusals_shown_on(form):
            return redirect(
                "label", access.project.handle, start(access, found.current, form.cleaned_data["dataset"]).pk
            )
    back = (found.name, found.alignment_url)
    lead = "Give each example the score that you expect. You will not see the judge's."
    return form_page(request, access, form, "Label Dataset", "Start labeling", back, lead=lead)


@project_view(Ability.EDIT, methods=FORM)
def import_labels(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    found = find_judge(access.project, judge)
    form = ImportLabelsForm(
        request.POST or None, request.FILES or None, initial=request.GET.dict(), project=access.project
    )
    tab = found.alignment_url
    if form.is_valid():
        dataset, file = form.cleaned_data["dataset"], form.cleaned_data["file"]
        with refusals_shown_on(form):
            count = importing.import_labels(found.current, dataset, access.user, form.origin(), file)
            messages.success(request, f"Imported {count:,} label{'s' * (count != 1)}.")
            return redirect(f"{tab}?dataset={dataset.pk}")
    return form_page(request, access, form, "Import labels", "Import", (found.name, tab))
