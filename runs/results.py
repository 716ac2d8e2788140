"""Reading a run's attempts with their scores, in a fixed number of queries."""

from collections.abc import Iterable, Iterator
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponseBase

from datasets.files.exporting import download
from datasets.traces.loading import final_outputs
from datasets.traces.models import Trace
from judgeval_site import bulk
from judgeval_site.errors import Refusal
from runs.models import Attempt, Exchange, Run, Score
from runs.states import Outcome


def attempts_of(run: Run, outcome: str | None = None) -> QuerySet[Attempt]:
    attempts = run.attempts.select_related("revision").order_by("pk")
    if outcome and outcome not in Outcome.values:
        raise Refusal(f"The outcome must be one of {', '.join(Outcome.values)}.")
    return attempts.filter(outcome=outcome) if outcome else attempts


def with_scores(run: Run, attempts: Iterable[Attempt]) -> list[tuple[Attempt, list[Score]]]:
    """Each attempt with its scores, in the order of the run's judges."""
    attempts = list(attempts)
    scores = {(s.attempt_id, s.version_id): s for s in Score.objects.filter(attempt__in=attempts)}
    rows = []
    for attempt in attempts:
        rows.append((attempt, [scores[attempt.pk, version.pk] for version in run.judge_versions]))
        for score, version in zip(rows[-1][1], run.judge_versions, strict=True):
            score.run, score.version = run, version
    return rows


def exported(run: Run, file_format: str) -> HttpResponseBase:
    """A row an attempt, with its example's fields, the agent's output and every score."""
    own = ["_example_id", "_repetition", "_outcome", "_trace", "_output", "_agent_error"]
    judges = [f"_{each}{part}" for each in run.judge_versions for part in ("", " state", " reason")]

    def rows() -> Iterator[dict[str, Any]]:
        for chunk in bulk.walk(attempts_of(run), "pk", 500):
            outputs = outputs_of(run, chunk)
            for each, scores in with_scores(run, chunk):
                told = [
                    each.revision.example_id,
                    each.repetition,
                    each.outcome,
                    each.trace_id,
                    outputs.get(each.trace_id),
                    each.agent_error,
                ]
                scored = [part for score in scores for part in (score.value, score.state, score.reason)]
                yield dict(zip(own + judges, told + scored, strict=True)) | each.revision.fields

    return download(rows(), [*own, *judges, *run.dataset_version.field_names], f"run-{run.pk}", file_format)


def outputs_of(run: Run, attempts: Iterable[Attempt]) -> dict[str, str | None]:
    """By trace id."""
    traces = Trace.objects.within(run.project_id).filter(trace_id__in=[attempt.trace_id for attempt in attempts])
    trace_ids = dict(traces.values_list("pk", "trace_id"))
    return {trace_ids[key]: output for key, output in final_outputs(trace_ids).items()}


def find_score(run: Run, score_id: int) -> Score:
    related = ("attempt__revision", "version__judge__project", "version__provider")
    return Score.objects.select_related(*related).filter(run=run).find(run.project, pk=score_id)


def exchange_of(score: Score) -> Exchange | None:
    """The model call behind a score, which for a reused verdict is an earlier score's."""
    return Exchange.objects.filter(pk=score.reused_from_id or score.pk).first()


def subjects_of(run: Run) -> list[tuple[int, str]]:
    """What there is for people to label: not the attempts in which the agent gave nothing."""
    attempts = run.attempts.filter(agent_error="")
    return list((attempts.exclude(trace_id="") if run.has_agent else attempts).values_list("revision", "trace_id"))
