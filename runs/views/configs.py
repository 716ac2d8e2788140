from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judgeval_site.paging import page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import project_view, render_page
from runs.forms import ConfigForm
from runs.lookup import configs_of, find_config, runs_of
from runs.views.runs import run_rows


@project_view(Ability.READ)
def config_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = page_of(request, configs_of(access.project))
    return render_page(request, access, "runs/config_list.html", {"page": page})


@project_view(Ability.READ)
def config_detail(request: HttpRequest, access: Access, config: str) -> HttpResponse:
    found = find_config(access.project, config)
    context = {"config": found, **run_rows(request, runs_of(access.project).filter(config=found))}
    return render_page(request, access, "runs/config_detail.html", context)


@project_view(Ability.EDIT, methods=("GET", "POST"))
def config_form(request: HttpRequest, access: Access, config: str | None = None) -> HttpResponse:
    found = find_config(access.project, config) if config else None
    initial = {} if found else {"dataset": request.GET.get("dataset")}
    form = ConfigForm(request.POST or None, instance=found, initial=initial, projects=access.project)
    form.user = access.user
    if form.is_valid():
        messages.success(request, f"Saved {form.instance}.")
        return redirect(form.instance)
    return render_page(request, access, "runs/config_form.html", {"form": form, "config": found})
