from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from judgeval_site.charts import Mark, chart
from judgeval_site.paging import page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, project_view, render_page
from judgeval_site.shapes import shaped
from runs.criteria import Gate
from runs.forms import ConfigForm
from runs.gates import current_baseline
from runs.lookup import configs_of, find_config, runs_of
from runs.states import Status
from runs.views.runs import run_rows


@project_view(Ability.READ)
def config_list(request: HttpRequest, access: Access) -> HttpResponse:
    page = page_of(request, configs_of(access.project))
    return render_page(request, access, "runs/config_list.html", {"page": page})


@project_view(Ability.READ)
def config_detail(request: HttpRequest, access: Access, config: str) -> HttpResponse:
    found = find_config(access.project, config)
    context = run_rows(request, runs_of(access.project).filter(config=found))
    finished = [(run, rate) for run, rate in reversed(context["rows"]) if rate and run.status == Status.COMPLETED]
    marks = [
        Mark(run.git_commit[:7] or run.name, *rate.estimate)._replace(url=run.get_absolute_url())
        for run, rate in finished
    ]
    context |= {
        "config": found,
        "gate": shaped(found.gate, Gate).in_words,
        "baseline": current_baseline(found),
        "chart": len(marks) > 1 and chart({"Pass rate": marks}, "Pass rate by run"),
    }
    return render_page(request, access, "runs/config_detail.html", context)


@project_view(Ability.EDIT, methods=FORM)
def config_form(request: HttpRequest, access: Access, config: str | None = None) -> HttpResponse:
    found = find_config(access.project, config) if config else None
    initial = {} if found else {"dataset": request.GET.get("dataset")}
    form = ConfigForm(request.POST or None, instance=found, initial=initial, projects=access.project)
    form.user = access.user
    if form.is_valid():
        messages.success(request, f"Saved {form.instance}.")
        return redirect(form.instance)
    return render_page(request, access, "runs/config_form.html", {"form": form, "config": found})
