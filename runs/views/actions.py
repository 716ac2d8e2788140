from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, form_page, project_view, render_page
from judgeval_site.projects.forms import refusals_as_messages, refusals_shown_on
from judgeval_site.shapes import shaped
from runs import lifecycle, reporting, rescoring, testing
from runs.estimating import estimate_cost
from runs.forms import RescoreForm, RunForm
from runs.lookup import find_config, find_run


@project_view(Ability.EDIT, methods=FORM)
def new_run(request: HttpRequest, access: Access) -> HttpResponse:
    form = RunForm(request.POST or None, initial={"config": request.GET.get("config")}, project=access.project)
    if form.is_valid():
        with refusals_shown_on(form):
            options = dict(form.cleaned_data)
            config = find_config(access.project, options.pop("config").pk)
            return redirect(testing.run_config(config, access.user, testing.Options(**options)))
    lead = (
        "Scores the dataset's own fields and traces. "
        "To score fresh answers from your agent, start the run from a client."
    )
    back = ("Runs", reverse("runs", args=[access.project.handle]))
    return form_page(request, access, form, "New run", "Start run", back, "runs/new.html", lead=lead)


@project_view(Ability.EDIT)
def estimate(request: HttpRequest, access: Access) -> HttpResponse:
    form, context = RunForm(request.GET, project=access.project), {}
    if form.is_valid():
        plan = testing.plan_of(find_config(access.project, form.cleaned_data["config"].pk))
        context = {"estimate": estimate_cost(plan, form.cleaned_data["repetitions"])}
    return render_page(request, access, "runs/_estimate.html", context)


@project_view(Ability.EDIT, methods=("POST",))
def act(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run, posted = find_run(access.project, run_id), request.POST
    with refusals_as_messages(request):
        if "cancel" in posted:
            lifecycle.cancel_run(run.pk)
        elif "seal" in posted:
            reporting.seal(run.pk)
        elif "resume" in posted:
            cap = shaped(
                {"spending_cap": posted.get("spending_cap") or None}, testing.Options, strict=False
            ).spending_cap
            lifecycle.resume_run(run.pk, cap)
        elif "pin" in posted and run.config:
            testing.pin_baseline(run.config, None if run.config.baseline_id == run.pk else run)
        elif wanted := posted.get("rescore_baseline"):
            rescoring.make_comparable(baseline := find_run(access.project, wanted), run, access.user)
            return redirect(f"{run.get_absolute_url()}compare/?baseline={baseline.pk}")
    return redirect(run)


@project_view(Ability.EDIT, methods=FORM)
def rescore(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run = find_run(access.project, run_id)
    form = RescoreForm(request.POST or None, run=run)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(rescoring.rescore(run, access.user, list(form.cleaned_data["versions"])))
    lead = "Makes a new run that judges the same traces. The agent is not called, and unchanged verdicts are reused."
    return form_page(request, access, form, "Rescore with other judges", "Rescore", run, lead=lead)
