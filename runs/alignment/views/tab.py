"""A judge's Alignment tab."""

from typing import Any

from django.db.models import Exists, OuterRef
from django.http import HttpRequest, HttpResponse
from django_htmx.http import HttpResponseClientRefresh

from datasets.lookup import datasets_of, find_dataset
from datasets.models import Dataset
from datasets.slicing import slice_options
from datasets.traces.models import Trace
from judges.labeling.items import choices_for
from judges.labeling.models import Label
from judges.lookup import find_judge, find_judge_version
from judges.models import JudgeVersion
from judgeval_site import jsontext
from judgeval_site.charts import Mark, chart, scatter
from judgeval_site.errors import NotFound
from judgeval_site.paging import list_page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import is_htmx, project_view, render_page
from runs.alignment import aligning
from runs.alignment.cards import Card, card_of
from runs.alignment.pairing import HELD_OUT, TUNING, pair_up
from runs.alignment.shifts import shifts
from runs.lookup import find_run
from runs.models import Run, Score
from runs.waiting import waiting_reason

ROWS_A_PAGE, VERSIONS_CHARTED = 15, 12
# In the session, an edit that could not be saved, so that the tab can offer it again.
REFUSED_RUBRIC = "refused_rubric"


def tab_context(request: HttpRequest, access: Access, judge: str) -> dict[str, Any]:
    """The judge, and the version and the dataset that the URL or the form names."""
    found, given = find_judge(access.project, judge), request.GET.dict() | request.POST.dict()
    labelled = datasets_of(access.project).filter(Exists(Label.objects.filter(judge=found, dataset=OuterRef("pk"))))
    dataset = find_dataset(access.project, str(given["dataset"])) if given.get("dataset") else labelled.first()
    version = find_judge_version(found, str(given.get("version", "")))
    return {
        "judge": found,
        "version": version,
        "dataset": dataset,
        "datasets": labelled,
        "tab": found.alignment_url,
    }


@project_view(Ability.READ)
def report_card(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    context = tab_context(request, access, judge)
    version, dataset = context["version"], context["dataset"]
    context["versions"] = versions = list(context["judge"].versions.order_by("-major", "-minor"))
    if dataset is None:
        return render_page(request, access, "alignment/tab.html", context)
    run = (
        find_run(access.project, request.GET["run"])
        if request.GET.get("run")
        else aligning.alignment_runs(version, dataset).first()
    )
    if run and (version not in run.judge_versions or run.dataset_version.dataset_id != dataset.pk):
        raise NotFound(f"That run did not score {dataset} with {version}.")
    if is_htmx(request) and not (run and run.is_active):
        return HttpResponseClientRefresh()  # the finished run changes the heading and the buttons too
    context |= {
        "run": run,
        "rubric": request.session.pop(REFUSED_RUBRIC, version.spec.prompt),
        "waiting": run and waiting_reason(run),
        "label_counts": aligning.label_counts(dataset, version, run),
    }
    if run and not run.is_active:
        card = card_of(run, version, where=[each for each in request.GET.getlist("where") if each])
        context |= {
            "card": card,
            "parts": [("Held out", card.held_out), ("Tuning", card.tuning), ("All", card)],
            "matrix": [
                (true, list(zip(card.classes, row, strict=True)))
                for true, row in zip(card.classes, card.confusion, strict=True)
            ],
            "plot": card.points and scatter(card.points, version.spec.bounds, "People's mean", "The judge"),
            "slices": slice_options(run.dataset_version)[:500],
            "consulted": aligning.consultations(version, dataset),
            **_disagreements(request, access, run, version, card),
            **_across_versions(versions, version, dataset),
        }
    return render_page(request, access, "alignment/tab.html", context)


def _disagreements(request: HttpRequest, access: Access, run: Run, version: JudgeVersion, card: Card) -> dict[str, Any]:
    query = request.GET
    if is_held_out := query.get("part") == HELD_OUT:
        aligning.note_consultation(run, version, access.user, opened_rows=True)
    wanted = [
        pk
        for pk, part, true, given in card.disagreements
        if (part == HELD_OUT) == is_held_out and query.get("true", true) == true and query.get("given", given) == given
    ]
    page = list_page_of(request, wanted, ROWS_A_PAGE)
    return {
        "page": page,
        "is_held_out": is_held_out,
        "rows": _rows(run, version, list(page)),
        "choices": choices_for(version.spec),
    }


def _rows(run: Run, version: JudgeVersion, score_ids: list[int]) -> list[dict[str, Any]]:
    """What `alignment/_case.html` shows."""
    scores = list(
        Score.objects.filter(pk__in=score_ids).select_related("attempt__revision", "run__project").order_by("pk")
    )
    truths = {
        pair.score_id: pair.truth for pair in pair_up(run, version, attempts=[each.attempt_id for each in scores]).pairs
    }
    labels = Label.objects.in_bulk([vote.pk for truth in truths.values() for vote in truth.votes])
    traces = {
        each.trace_id: each
        for each in Trace.objects.within(run.project_id).filter(trace_id__in=[s.attempt.trace_id for s in scores])
    }
    rows = []
    for score in scores:
        fields, trace = score.attempt.revision.fields, traces.get(score.attempt.trace_id)
        names = (
            version.spec.fields_read
            if not version.spec.reads_a_verdict and (trace or version.spec.fields_read)
            else list(fields)[:5]
        )
        shown = [(name, fields.get(name)) for name in names] + (
            [("Input", trace.input_preview), ("Output", trace.output_preview)] if trace else []
        )
        votes = [labels[vote.pk] for vote in truths[score.pk].votes] if score.pk in truths else []
        rows.append({"score": score, "shown": shown, "votes": votes})
    return rows


def _across_versions(versions: list[JudgeVersion], version: JudgeVersion, dataset: Dataset) -> dict[str, Any]:
    alike = [each for each in reversed(versions) if each.meaning == version.meaning][-VERSIONS_CHARTED:]
    runs = [(each, aligning.alignment_runs(each, dataset).filter(status="completed").first()) for each in alike]
    runs = [(each, run) for each, run in runs if run]
    cards = [(each, card_of(run, each)) for each, run in runs if run and len(runs) > 1]
    series = {
        name: [
            Mark(f"v{each.number}", part.accuracy, part.accuracy_low, part.accuracy_high)
            for each, card in cards
            for part in [getattr(card, key)]
        ]
        for name, key in (("Held out", HELD_OUT), ("Tuning", TUNING))
    }
    return {"chart": cards and chart(series, "Agreement by version"), "scored_versions": [each for each, _ in cards]}


@project_view(Ability.READ)
def two_versions(request: HttpRequest, access: Access, judge: str) -> HttpResponse:
    context = tab_context(request, access, judge)
    old, new = (find_judge_version(context["judge"], request.GET.get(side)) for side in ("from", "to"))
    old_run, new_run = (aligning.alignment_runs(each, context["dataset"]).first() for each in (old, new))
    if not (old_run and new_run) or old.meaning != new.meaning:
        raise NotFound(
            "Two versions can be compared once both have been run on the same labels, under the same meaning."
        )
    found = shifts(pair_up(old_run, old).pairs, pair_up(new_run, new).pairs, new)
    changed = [("Broken", *ids) for ids in found[TUNING].broken] + [("Fixed", *ids) for ids in found[TUNING].fixed]
    page = list_page_of(request, changed, ROWS_A_PAGE)
    rows = {row["score"].pk: row for row in _rows(new_run, new, [row[2] for row in page])}
    earlier = Score.objects.in_bulk([row[1] for row in page])
    texts = [{key: jsontext.pretty(value) for key, value in each.definition.items()} for each in (old, new)]
    context |= {
        "version": new,
        "old": old,
        "shifts": [("Held out", found[HELD_OUT]), ("Tuning", found[TUNING])],
        "changes": [
            (key, texts[0].get(key, ""), texts[1].get(key, ""))
            for key in texts[1] | texts[0]
            if texts[0].get(key) != texts[1].get(key)
        ],
        "page": page,
        "rows": [rows[after] | {"change": change, "before": earlier[before]} for change, before, after in page],
    }
    return render_page(request, access, "alignment/versions.html", context)
