from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from datasets.models import Dataset
from judges import versioning
from judges.models import JudgeVersion
from judgeval_site import jsontext, limits
from judgeval_site.errors import NotFound
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, form_page, project_view
from judgeval_site.projects.forms import Lines, refusals_as_messages, refusals_shown_on
from runs.alignment import aligning, improving, studies
from runs.alignment.models import Study
from runs.alignment.views.tab import REFUSED_RUBRIC, tab_context
from runs.configs import check_judges_fit
from runs.models import Score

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


def _on_a_dataset(request: HttpRequest, access: Access, judge: str) -> tuple[JudgeVersion, Dataset]:
    context = tab_context(request, access, judge)
    if context["dataset"] is None:
        raise NotFound(f"{context['judge']} has no labels yet.")
    return context["version"], context["dataset"]


def _tab_url(version: JudgeVersion, dataset: Dataset) -> str:
    return f"{version.judge.alignment_url}?dataset={dataset.pk}&version={version.number}"


@project_view(Ability.EDIT, methods=("POST",))
def act(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    version, dataset = _on_a_dataset(request, access, judge)
    posted = request.POST
    with refusals_as_messages(request):
        if posted.get("score", "").isdecimal():
            score = Score.objects.filter(version=version).find(access.project, pk=posted["score"])
            value = jsontext.parse(posted.get("value", ""), "The label")
            aligning.correct_label(score, access.user, value, posted.get("note", ""))
            return redirect(f"{version.judge.alignment_url}?{posted.get('query', '')}#disagreements")
        if "hard_cases" in posted:
            return redirect(studies.targeted_session(access, version, dataset, HARD_CASES))
        if "promote" in posted:
            versioning.promote_version(version.judge, version, access.user)
        else:
            if "prompt" in posted:
                request.session[REFUSED_RUBRIC] = posted["prompt"]
                version = _redrafted(access, version, dataset, posted["prompt"], "meaning_changed" in posted)
                del request.session[REFUSED_RUBRIC]
            aligning.align(dataset, [version], access.user)
    return redirect(_tab_url(version, dataset))


@transaction.atomic
def _redrafted(
    access: Access, base: JudgeVersion, dataset: Dataset, prompt: str, meaning_changed: bool
) -> JudgeVersion:
    spec = versioning.revised(base, {"prompt": prompt.replace("\r\n", "\n")})
    draft = versioning.save_version(
        base.judge, access.user, spec, promote=False, base=base, meaning_changed=meaning_changed
    )
    check_judges_fit([draft], dataset, dataset.current.schema["properties"])
    return draft


@project_view(Ability.EDIT, methods=FORM)
def improve(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    version, dataset = _on_a_dataset(request, access, judge)
    form, back = ImproveForm(request.POST or None), (version.judge.name, _tab_url(version, dataset))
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
    version, dataset = _on_a_dataset(request, access, judge)
    back = (version.judge.name, _tab_url(version, dataset))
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
