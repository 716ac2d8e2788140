"""Having people label a run's attempts, or a random sample of them."""

from functools import partial

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judges.labeling.sessions import create_session
from judges.labeling.views.leading import session_steps
from judgeval_site import limits
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, form_page, project_view
from judgeval_site.projects.forms import offer, refusals_shown_on
from runs import results
from runs.alignment import correction
from runs.lookup import find_run, find_version_in


class SpotCheckForm(forms.Form):
    judge = forms.ChoiceField()
    size = forms.IntegerField(label="Attempts to label", initial=100, min_value=1, max_value=limits.SAMPLE_SIZE)


@project_view(Ability.EDIT, methods=FORM)
def label_run(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run = find_run(access.project, run_id)
    subjects = results.subjects_of(run) if request.method == "POST" else []
    return session_steps(
        request, access, run.dataset_version, partial(create_session, subjects=subjects, run_id=run.pk)
    )


@project_view(Ability.EDIT, methods=FORM)
def spot_check(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run, form = find_run(access.project, run_id), SpotCheckForm(request.POST or None)
    passing = [each for each in run.judge_versions if each.spec.has_pass_rule]
    offer(form, judge=[(f"{each.judge.name}@{each.number}", str(each)) for each in passing])
    if form.is_valid():
        with refusals_shown_on(form):
            version = find_version_in(run, form.cleaned_data["judge"])
            return redirect(correction.start_spot_check(access, run, version, form.cleaned_data["size"]))
    lead = "People label a random sample, blind. The pass rate is then corrected for the judge's errors."
    return form_page(request, access, form, "Spot-check this run", "Draw the sample", run, lead=lead)
