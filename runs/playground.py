"""Trying a judge's unsaved draft beside the admin's editor. The ordinary workers score it."""

import re
from typing import Any
from uuid import UUID

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_POST

from datasets.editing import create_dataset
from datasets.examples import Example
from datasets.lookup import datasets_of, find_dataset
from datasets.models import DatasetVersion
from datasets.traces.models import Trace
from judges.admin_forms import SpecForm
from judges.specs import Spec
from judges.versioning import trial_version
from judgeval_site.errors import Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.access import Ability, Access, enter, projects_of
from judgeval_site.projects.doors import user_of
from runs import results
from runs.discarding import PLAYGROUND, PLAYGROUND_TRACES
from runs.models import Run
from runs.starting import Planned, start_run
from runs.states import Purpose
from runs.waiting import waiting_reason

USUALLY_TRIED, MOST_TRIED = 5, 20
TRACE_SCHEMA = {"type": "object", "properties": {"trace": {"type": "trace"}}}


def _draft(request: HttpRequest) -> tuple[Access, Spec]:
    access, form = enter(user_of(request), request.POST.get("project", ""), Ability.EDIT), SpecForm(request.POST)
    if not form.is_valid():
        raise Refusal(" ".join(f"{form[name].label}: {errors[0]}" for name, errors in dict(form.errors).items()))
    return access, form.spec()


def _fits(spec: Spec, version: DatasetVersion) -> bool:
    if spec.kind == "prompt" and not spec.fields_read:  # so it would see nothing but a trace
        return bool(version.trace_column)
    return not spec.fields_missing_from(version.schema["properties"])


@require_POST
def fit(request: HttpRequest) -> HttpResponse:
    try:
        access, spec = _draft(request)
        fitting = [each for each in datasets_of(access.project) if _fits(spec, each.current)]
        context: dict[str, Any] = {"spec": spec, "fitting": fitting}
    except Refusal as refusal:
        context = {"refusal": refusal}
    return render(request, "admin/_judge_fit.html", context)


@require_POST
def try_draft(request: HttpRequest) -> HttpResponse:
    ids = re.findall(r"[^,\s]+", storable(request.POST.get("subject_ids", "")))
    try:
        return trial(request, start_trial(*_draft(request), request.POST.get("source", "traces"), ids).pk)
    except Refusal as refusal:
        return render(request, "admin/_judge_trial.html", {"refusal": refusal})


def trial(request: HttpRequest, run_id: UUID) -> HttpResponse:
    run = get_object_or_404(
        Run.objects.within(projects_of(user_of(request), Ability.EDIT)), pk=run_id, purpose=Purpose.TRIAL
    )
    tried = run.scores.select_related("attempt__revision", "run__project").order_by("pk")[:MOST_TRIED]
    scores = [] if run.is_active else list(tried)
    context = {
        "run": run,
        "waiting": waiting_reason(run),
        "rows": [(score, results.exchange_of(score)) for score in scores],
    }
    return render(request, "admin/_judge_trial.html", context)


def start_trial(access: Access, spec: Spec, source: str, ids: list[str]) -> Run:
    project, count = access.project, MOST_TRIED if ids else USUALLY_TRIED
    if spec.kind == "external":
        raise Refusal("An external judge is run by its client, so there is nothing to try here.")
    if source == "traces":
        traces = Trace.objects.within(project).order_by("-start_ns")
        found = (traces.filter(trace_id__in=ids) if ids else traces).values_list("trace_id", flat=True)[:count]
        examples = [Example({"trace": each}, each) for each in found]
        if not examples:
            raise Refusal("This project has no such traces.")
        version = create_dataset(project, access.user, PLAYGROUND_TRACES, TRACE_SCHEMA, examples, hidden=True).current
    else:
        version = find_dataset(project, source).current
    revisions = version.revisions().filter(example_id__in=ids) if ids else version.revisions()
    planned = [Planned(pk, 1, trace_id) for pk, trace_id in revisions.values_list("pk", "trace_id")[:count]]
    run = Run(
        project=project,
        name=PLAYGROUND,
        purpose=Purpose.TRIAL,
        dataset_version=version,
        reuse=False,
        created_by=access.user,
    )
    return start_run(run, [trial_version(project, access.user, "Draft", spec)], planned)
