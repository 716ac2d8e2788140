from django.http import HttpRequest, HttpResponse, HttpResponseBase

from judgeval_site.paging import list_page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import project_view, render_page
from runs import results
from runs.analysis.comparison import Metric, comparable, compare, counterpart, lacking_in
from runs.analysis.cross_tables import cross_table
from runs.analysis.summary import summary_of
from runs.lookup import find_run, find_version_in, tests_run_in
from runs.models import Attempt, Run
from runs.states import Outcome, Status
from runs.views.attempt_rows import shown_fields

CHANGES_A_PAGE, RUNS_OFFERED = 15, 50


@project_view(Ability.READ)
def summary(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run, query = find_run(access.project, run_id), request.GET
    found = summary_of(run)
    slices = [each for each in found.slices if query.get("key") in (None, "", each.key)]
    context = {
        "run": run,
        "run_path": run.get_absolute_url(),
        "summary": found,
        "page": list_page_of(request, slices),
        "keys": sorted({each.key for each in found.slices}),
        "names": [f"{each.judge.name}@{each.number}" for each in run.judge_versions],
    }
    if query.get("rows") and query.get("columns"):
        table = cross_table(run, find_version_in(run, query["rows"]), find_version_in(run, query["columns"]))
        context |= {"cross": table, "cross_rows": zip(table.rows, table.counts, strict=True)}
    return render_page(request, access, "runs/summary.html", context)


@project_view(Ability.READ)
def export(request: HttpRequest, access: Access, run_id: str) -> HttpResponseBase:
    return results.exported(find_run(access.project, run_id), request.GET.get("as", "jsonl"))


@project_view(Ability.READ)
def comparison(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run, query = find_run(access.project, run_id), request.GET
    others = tests_run_in(access.project).filter(status=Status.COMPLETED).exclude(pk=run.pk)
    others = (
        others.filter(config=run.config)
        if run.config
        else others.filter(dataset_version__dataset=run.dataset_version.dataset)
    )
    baseline = (
        find_run(access.project, query["baseline"])
        if query.get("baseline")
        else run.baseline or others.filter(created_at__lt=run.created_at).first()
    )
    offered = dict.fromkeys([*filter(None, [baseline]), *others[:RUNS_OFFERED]])
    context: dict = {"run": run, "run_path": run.get_absolute_url(), "baseline": baseline, "others": offered}
    if baseline:
        found, scored = compare(run, baseline), comparable(baseline, run)
        context |= {
            "comparison": found,
            "needs_rescoring": lacking_in(scored, run),
            "is_waiting": scored.is_active or run.is_active,
        }
        if found.metrics:
            chosen = next(
                (each for place, each in enumerate(found.metrics) if str(place) == query.get("metric")),
                found.metrics[0],
            )
            context |= {"metric": chosen, **_changes(request, run, scored, chosen)}
    return render_page(request, access, "runs/compare.html", context)


def _changes(request: HttpRequest, run: Run, baseline: Run, metric: Metric) -> dict:
    is_gain = request.GET.get("show") == "gains"
    page = list_page_of(request, metric.gains if is_gain else metric.losses, CHANGES_A_PAGE)
    # Of an example's repetitions, the one that shows the change best.
    sides = [
        {
            each.revision_id: each
            for each in sorted(
                Attempt.objects.filter(revision__in=[pair[side] for pair in page], run=one).select_related("revision"),
                key=lambda each: (each.outcome == Outcome.PASSED) == wants_pass,
            )
        }
        for side, (one, wants_pass) in enumerate([(baseline, not is_gain), (run, is_gain)])
    ]
    outputs = [results.outputs_of(one, side.values()) for one, side in zip((baseline, run), sides, strict=True)]
    scores = [dict(results.with_scores(one, side.values())) for one, side in zip((baseline, run), sides, strict=True)]
    rows, field = [], next(iter(shown_fields(run)), "")
    for before, after in ((sides[0][old], sides[1][new]) for old, new in page):
        earlier = {score.version: score for score in scores[0][before]}
        pairs = [(earlier.get(counterpart(score.version, baseline)), score) for score in scores[1][after]]  # type: ignore[arg-type]
        rows.append(
            {
                "example": after.revision,
                "text": after.revision.fields.get(field),
                "before": outputs[0].get(before.trace_id) or "",
                "after": outputs[1].get(after.trace_id) or "",
                "scores": [
                    (old, new) for old, new in pairs if old and (old.value, old.passed) != (new.value, new.passed)
                ],
            }
        )
    return {"page": page, "rows": rows, "is_gain": is_gain, "baseline_path": baseline.get_absolute_url()}
