from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import project_view, render_page
from judgeval_site.projects.forms import refusals_as_messages, refusals_shown_on
from runs import lifecycle
from runs.forms import RunForm
from runs.lookup import find_config, find_run
from runs.starting import run_config


@project_view(Ability.EDIT, methods=("GET", "POST"))
def new_run(request: HttpRequest, access: Access) -> HttpResponse:
    form = RunForm(request.POST or None, initial={"config": request.GET.get("config")}, project=access.project)
    if form.is_valid():
        with refusals_shown_on(form):
            options = dict(form.cleaned_data)
            config = find_config(access.project, options.pop("config").pk)
            return redirect(run_config(config, access.user, **options))
    return render_page(request, access, "runs/new.html", {"form": form})


@project_view(Ability.EDIT, methods=("POST",))
def cancel(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run = find_run(access.project, run_id)
    with refusals_as_messages(request):
        lifecycle.cancel_run(run.pk)
    return redirect(run)


@project_view(Ability.EDIT, methods=("POST",))
def resume(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run = find_run(access.project, run_id)
    with refusals_as_messages(request):
        lifecycle.resume_run(run.pk)
    return redirect(run)
