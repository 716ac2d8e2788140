from typing import Any
from zlib import crc32

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from datasets.schemas import type_of
from datasets.traces.models import Trace
from judges.lookup import judges_lacking_a_model
from judgeval_site.paging import page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import is_htmx, project_view, render_page
from runs import gates, lifecycle, results, summaries
from runs.lookup import configs_of, find_run, runs_of
from runs.models import Run
from runs.states import Status
from runs.waiting import waiting_reason

FIELDS_IN_A_ROW = 2


def run_rows(request: HttpRequest, runs: QuerySet[Run]) -> dict[str, Any]:
    """What `runs/_table.html` shows."""
    page = page_of(request, runs)
    rows = [(run, summaries.pass_rate(run)) for run in page]
    return {"page": page, "rows": rows, "any_active": any(run.is_active for run in page)}


@project_view(Ability.READ)
def run_list(request: HttpRequest, access: Access) -> HttpResponse:
    context = run_rows(request, runs_of(access.project)) | {"has_configs": configs_of(access.project).exists()}
    return render_page(request, access, "runs/list.html", context)


@project_view(Ability.READ)
def run_detail(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run = find_run(access.project, run_id)
    waiting = waiting_reason(run)
    cursor = f"{run.sequence}:{crc32((waiting or '').encode())}"
    if is_htmx(request) and request.headers.get("X-Cursor") == cursor:
        return HttpResponse(status=204)
    outcome = request.GET.get("outcome", "")
    attempts = results.attempts_of(run, outcome)
    page = page_of(request, attempts, run.totals.attempts[outcome or "total"])
    context = {
        "run": run,
        "run_path": run.get_absolute_url(),
        "cursor": cursor,
        "done": run.totals.counts["total"] - run.totals.counts["pending"],
        "waiting": waiting,
        "counts": run.totals.counts,
        "attempts": run.totals.attempts,
        "pass_rate": summaries.pass_rate(run),
        "judges": summaries.judge_summaries(run),
        "decision": gates.decide(run) if run.gate and not run.is_active else None,
        "can_resume": _can_resume(run),
        "outcome": outcome,
        "page": page,
        **_table(run, page),
    }
    if is_htmx(request):
        return render_page(request, access, "runs/_live.html", context)
    context["lacking_a_model"] = judges_lacking_a_model(access.project)
    return render_page(request, access, "runs/detail.html", context)


def _can_resume(run: Run) -> bool:
    if run.status == Status.COMPLETED:
        return bool(run.totals.counts["error"]) and lifecycle.scores_to_retry(run).exists()
    return not run.is_active


def _table(run: Run, attempts: Any) -> dict[str, Any]:
    properties = run.dataset_version.schema["properties"]
    columns = [name for name, column in properties.items() if type_of(column) != "trace"][:FIELDS_IN_A_ROW]
    traces = Trace.objects.within(run.project).filter(trace_id__in=[attempt.trace_id for attempt in attempts])
    outputs = dict(traces.values_list("trace_id", "output_preview"))
    has_traces = run.has_agent or any(attempt.trace_id for attempt in attempts)
    columns = columns[:1] if has_traces else columns
    rows = [
        {
            "attempt": attempt,
            "cells": [attempt.revision.fields.get(name, "") for name in columns]
            + [outputs.get(attempt.trace_id, "")] * has_traces,
            "scores": scores,
        }
        for attempt, scores in results.with_scores(run, attempts)
    ]
    return {"columns": columns + ["Output"] * has_traces, "rows": rows}
