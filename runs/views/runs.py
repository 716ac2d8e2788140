from typing import Any
from zlib import crc32

from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse

from judges.labeling.models import Label
from judges.lookup import judges_lacking_a_model
from judgeval_site.facets import having, parse_facet
from judgeval_site.fields import storable
from judgeval_site.paging import list_page_of, open_page_of, page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import is_htmx, project_view, render_page
from judgeval_site.shapes import shaped
from runs import gates, lifecycle, results, summaries
from runs.alignment import correction
from runs.alignment.aligning import note_consultation
from runs.alignment.cards import card_of
from runs.alignment.pairing import HELD_OUT
from runs.criteria import Gate
from runs.lookup import configs_of, find_run, tests_run_in
from runs.models import ConfigJudge, Run, Score
from runs.states import Status
from runs.views.attempt_rows import attempt_rows
from runs.waiting import waiting_reason


def run_rows(request: HttpRequest, runs: QuerySet[Run]) -> dict[str, Any]:
    """What `runs/_table.html` shows."""
    page = page_of(request, runs)
    rows = [(run, summaries.pass_rate(run)) for run in page]
    return {"page": page, "rows": rows, "any_active": any(run.is_active for run in page)}


@project_view(Ability.READ)
def run_list(request: HttpRequest, access: Access) -> HttpResponse:
    context = run_rows(request, tests_run_in(access.project)) | {"has_configs": configs_of(access.project).exists()}
    return render_page(request, access, "runs/list.html", context)


@project_view(Ability.READ)
def run_detail(request: HttpRequest, access: Access, run_id: str) -> HttpResponse:
    run = find_run(access.project, run_id)
    waiting = waiting_reason(run)
    cursor = f"{run.sequence}:{crc32((waiting or '').encode())}"
    if is_htmx(request) and request.headers.get("X-Cursor") == cursor:
        return HttpResponse(status=204)
    labels = Label.objects.filter(dataset=run.dataset_version.dataset_id)
    with_labels = [version for version in run.judge_versions if labels.filter(judge=version.judge_id).exists()]
    page = _page(request, access, run, with_labels)
    context = {
        "run": run,
        "run_path": run.get_absolute_url(),
        "cursor": cursor,
        "done": run.totals.counts["total"] - run.totals.counts["pending"],
        "waiting": waiting,
        "agent_trouble": summaries.agent_trouble(run),
        "counts": run.totals.counts,
        "attempts": run.totals.attempts,
        "pass_rate": summaries.pass_rate(run),
        "judges": [(each, _corrected(run, each.version, with_labels)) for each in summaries.judge_summaries(run)],
        "decision": gates.decide(run) if shaped(run.gate, Gate).in_words and not run.is_active else None,
        "can_resume": _can_resume(run),
        "has_labels": bool(with_labels),
        "outcome": request.GET.get("outcome", ""),
        "page": page,
        **attempt_rows(run, page, with_labels),
    }
    if is_htmx(request):
        return render_page(request, access, "runs/_live.html", context)
    on_its_dataset = ConfigJudge.objects.filter(config__dataset=run.dataset_version.dataset_id)
    concerned = {*on_its_dataset.values_list("judge", flat=True), *(each.judge_id for each in run.judge_versions)}
    context["lacking_a_model"] = [each for each in judges_lacking_a_model(access.project) if each.judge_id in concerned]
    return render_page(request, access, "runs/detail.html", context)


def _corrected(run: Run, version: Any, with_labels: list) -> correction.CorrectedRate | None:
    return (
        correction.corrected_rate(run, version)
        if version in with_labels and correction.spot_checks(run, version)
        else None
    )


def _page(request: HttpRequest, access: Access, run: Run, with_labels: list) -> Any:
    query = request.GET
    if (outcome := query.get("outcome", "")) == "disagreements":
        found = [each for version in with_labels for each in card_of(run, version).disagreements]
        for version in with_labels if any(each[1] == HELD_OUT for each in found) else []:
            note_consultation(run, version, access.user, opened_rows=True)
        page = list_page_of(request, sorted(each[0] for each in found))
        page.object_list = list(
            results.attempts_of(run).filter(pk__in=Score.objects.filter(pk__in=list(page)).values("attempt"))
        )
        return page
    attempts = results.attempts_of(run, outcome)
    if where := query.get("where"):
        return open_page_of(request, attempts.filter(having(parse_facet(where), "revision__facets")))
    if example := query.get("example"):
        return page_of(request, attempts.filter(revision__example_id=storable(example)))
    return page_of(request, attempts, run.totals.attempts[outcome or "total"])


def _can_resume(run: Run) -> bool:
    if run.status == Status.COMPLETED:
        return bool(run.totals.counts["error"]) and lifecycle.scores_to_retry(run).exists()
    return not run.is_active
