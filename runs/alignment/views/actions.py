from functools import partial
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judges import versioning
from judges.labeling.sessions import create_session
from judges.labeling.views.leading import session_steps
from judges.models import JudgeVersion
from judgeval_site import jsontext, limits
from judgeval_site.errors import NotFound
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import form_page, project_view
from judgeval_site.projects.forms import Lines, offer, refusals_as_messages, refusals_shown_on
from runs import results
from runs.alignment import aligning, correction, improving, studies
from runs.alignment.models import Study
from runs.alignment.views.tab import tab_context
from runs.configs import check_judges_fit
from runs.lookup import find_run, find_version_in
from runs.models import Score

FORM = ("GET", "POST")
HARD_CASES = 50


class CappedForm(forms.Form):
    spending_cap = forms.FloatField(
        label="Spending cap ($)",
        required=False,
        min_value=0.0001,
        initial=5,
        help_text="Leave it empty for a model with no price.",
    )


class ImproveForm(CappedForm):
    rounds = forms.IntegerField(label="Rewrites to try", initial=3, min_value=1, max_value=20)


class StudyForm(CappedForm):
    models = Lines(required=True, help_text="One a line.")
    repetitions = forms.IntegerField(
        initial=2, min_value=1, max_value=limits.REPETITIONS, help_text="Two or more show how steady each is."
    )
    unlabelled = forms.IntegerField(
        label="Unlabelled examples to add", initial=0, min_value=0, help_text="To find hard cases worth labeling."
    )
    field_order = ["models", "repetitions", "unlabelled"]


class SpotCheckForm(forms.Form):
    judge = forms.ChoiceField()
    size = forms.IntegerField(label="Attempts to label", initial=100, min_value=1, max_value=limits.SAMPLE_SIZE)


def _on_a_dataset(request: HttpRequest, access: Access, judge: str) -> tuple[Any, Any, tuple[str, str]]:
    context = tab_context(request, access, judge)
    if context["dataset"] is None:
        raise NotFound(f"{context['judge']} has no labels yet.")
    query = urlencode({"dataset": context["dataset"].pk, "version": context["version"].number})
    return context["version"], context["dataset"], (context["judge"].name, f"{context['tab']}?{query}")


@project_view(Ability.EDIT, methods=("POST",))
def act(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    (version, dataset, (_, back)), posted = _on_a_dataset(request, access, judge), request.POST
    with refusals_as_messages(request):
        if posted.get("score", "").isdecimal():
            score = Score.objects.filter(version=version).find(access.project, pk=posted["score"])
            aligning.correct_label(
                score, access.user, jsontext.parse(posted.get("value", ""), "The label"), posted.get("note", "")
            )
            return redirect(f"{back.partition('?')[0]}?{posted.get('query', '')}#disagreements")
        if "hard_cases" in posted:
            return redirect(studies.targeted_session(access, version, dataset, HARD_CASES))
        if "promote" in posted:
            versioning.promote_version(version.judge, version, access.user)
            return redirect(back)
        if "prompt" in posted:
            spec = versioning.revised(version, {"prompt": posted["prompt"].replace("\r\n", "\n")})
            check_judges_fit(
                [
                    JudgeVersion(
                        judge=version.judge, major=version.major, minor=version.minor, definition=spec.as_dict()
                    )
                ],
                dataset,
                dataset.current.schema["properties"],
            )
            options: dict[str, Any] = {
                "promote": False,
                "base": version,
                "meaning_changed": "meaning_changed" in posted,
            }
            version = versioning.save_version(version.judge, access.user, spec, **options)
            back = f"{back.rpartition('=')[0]}={version.number}"
        aligning.align(dataset, [version], access.user)
    return redirect(back)


@project_view(Ability.EDIT, methods=FORM)
def improve(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    (version, dataset, back), form = _on_a_dataset(request, access, judge), ImproveForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(improving.start_improving(access, version, dataset, **form.cleaned_data))
    lead = (
        "A model rewrites the rubric from the tuning part's disagreements. "
        "The best is scored once on the held-out part, and left as a draft."
    )
    return form_page(request, access, form, f"Improve {version}", "Start", back, lead=lead)


@project_view(Ability.READ, methods=FORM)
def compare_models(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    access.require(Ability.EDIT if request.method == "POST" else Ability.READ)
    version, dataset, back = _on_a_dataset(request, access, judge)
    form = StudyForm(request.POST or None, initial={"models": version.model})
    if form.is_valid():
        with refusals_shown_on(form):
            studies.start_study(
                access, version, dataset, **form.cleaned_data | {"models": form.cleaned_data["models"].split()}
            )
            return redirect(request.get_full_path())
    study = (
        Study.objects.filter(version__judge=version.judge, run__dataset_version__dataset=dataset).order_by("pk").last()
    )
    context = {"study": study, "results": study and not study.run.is_active and studies.results_of(study)}
    lead = "The same rubric on several models. No verdict is reused, so cost and time are real."
    return form_page(
        request, access, form, "Which model is enough?", "Run", back, "alignment/models.html", lead=lead, **context
    )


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
    offer(
        form,
        judge=[
            (f"{each.judge.name}@{each.number}", str(each)) for each in run.judge_versions if each.spec.has_pass_rule
        ],
    )
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(
                correction.start_spot_check(
                    access, run, find_version_in(run, form.cleaned_data["judge"]), form.cleaned_data["size"]
                )
            )
    lead = "People label a random sample, blind. The pass rate is then corrected for the judge's errors."
    return form_page(request, access, form, "Spot-check this run", "Draw the sample", run, lead=lead)
