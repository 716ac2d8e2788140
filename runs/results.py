"""Reading a run's attempts with their scores, in a fixed number of queries."""

from collections.abc import Iterable

from django.db.models import QuerySet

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


def find_score(run: Run, score_id: int) -> Score:
    related = ("attempt__revision", "version__judge__project", "version__provider")
    return Score.objects.select_related(*related).filter(run=run).find(run.project, pk=score_id)


def exchange_of(score: Score) -> Exchange | None:
    """The model call behind a score, which for a reused verdict is an earlier score's."""
    return Exchange.objects.filter(pk=score.reused_from_id or score.pk).first()
