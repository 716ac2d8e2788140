"""Whether an attempt passed. A failure of a judge never makes it pass or fail."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from django.db.models import Avg, Case, FloatField, When
from django.db.models.functions import Cast

from judgeval_site import bulk
from judgeval_site.fields import TextOf
from runs.models import Attempt, Run, Score
from runs.states import AGENT_FAILED, Outcome, ScoreState
from runs.statistics import moments
from runs.totals import bump

ATTEMPTS_PER_QUERY = 5000


class Standing(NamedTuple):
    state: str
    cause: str
    passed: bool | None
    sdk_success: bool | None
    version: int


def outcome_of(scores: Sequence[Standing], counting: Collection[int], needs_all: bool) -> str:
    states = {score.state for score in scores}
    if ScoreState.PENDING in states:
        return Outcome.PENDING
    if any(score.cause == AGENT_FAILED for score in scores):
        return Outcome.FAILED
    if ScoreState.SCORED not in states or ScoreState.ERROR in states or ScoreState.CANCELLED in states:
        return Outcome.UNDETERMINED
    verdicts = [score.sdk_success for score in scores if score.sdk_success is not None]
    verdicts = verdicts or [score.passed for score in scores if score.passed is not None and score.version in counting]
    if not verdicts:
        return Outcome.UNDETERMINED
    return Outcome.PASSED if (all if needs_all else any)(verdicts) else Outcome.FAILED


def settle_attempts(run: Run, attempt_ids: Collection[int]) -> None:
    """Brings these attempts' outcomes, and the totals of the locked `run`, in step with their scores."""
    names, needs_all = run.pass_condition.get("judges"), run.pass_condition.get("require") != "any"
    counting = {each.pk for each in run.judge_versions if each.judge.name in names} if names else run.totals.judges
    for chunk in bulk.chunks(attempt_ids, ATTEMPTS_PER_QUERY):
        standings: dict[int, list[Standing]] = defaultdict(list)
        for attempt_id, *standing in Score.objects.filter(attempt__in=chunk).values_list("attempt", *Standing._fields):
            standings[attempt_id].append(Standing(*standing))
        changed: dict[str, list[int]] = defaultdict(list)
        # Not by a join, for which PostgreSQL reads every attempt until it has analysed the new ones.
        for attempt_id, before in Attempt.objects.filter(pk__in=chunk).values_list("pk", "outcome"):
            if (outcome := outcome_of(standings[attempt_id], counting, needs_all)) != before:
                changed[outcome].append(attempt_id)
                bump(run.totals.outcomes, before, -1)
                bump(run.totals.outcomes, outcome)
        for outcome, ids in changed.items():
            Attempt.objects.filter(pk__in=ids).update(outcome=outcome)


def average_within_examples(run: Run) -> None:
    """Repetitions of an example are not independent, so intervals are made from each example's mean."""
    passed = Avg(Case(When(outcome=Outcome.PASSED, then=1.0), When(outcome=Outcome.FAILED, then=0.0)))
    run.totals.passes = moments(run.attempts.values("revision").annotate(mean=passed).values_list("mean", flat=True))
    for version in run.judge_versions:
        by_example, tally = (
            run.scores.filter(version=version).values("attempt__revision"),
            run.totals.judges[version.pk],
        )
        passed = Avg(Case(When(passed=True, then=1.0), When(passed=False, then=0.0)))
        tally.passes = moments(by_example.annotate(mean=passed).values_list("mean", flat=True))
        if version.spec.score_type == "numeric":
            number = Avg(Cast(TextOf("value"), FloatField()))
            tally.numbers = moments(by_example.annotate(mean=number).values_list("mean", flat=True))
