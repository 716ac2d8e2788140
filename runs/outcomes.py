"""Whether an attempt passed. A failure of a judge never makes it pass or fail."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from typing import NamedTuple

from judgeval_site import bulk
from runs.models import Attempt, Run, Score
from runs.states import AGENT_FAILED, Outcome, ScoreState
from runs.totals import bump

ATTEMPTS_PER_QUERY = 5000


class Standing(NamedTuple):
    state: str
    cause: str
    passed: bool | None
    sdk_success: bool | None


def outcome_of(scores: Sequence[Standing]) -> str:
    states = {score.state for score in scores}
    if ScoreState.PENDING in states:
        return Outcome.PENDING
    if any(score.cause == AGENT_FAILED for score in scores):
        return Outcome.FAILED
    if ScoreState.SCORED not in states or ScoreState.ERROR in states or ScoreState.CANCELLED in states:
        return Outcome.UNDETERMINED
    verdicts = [score.sdk_success for score in scores if score.sdk_success is not None]
    verdicts = verdicts or [score.passed for score in scores if score.passed is not None]
    if not verdicts:
        return Outcome.UNDETERMINED
    return Outcome.PASSED if all(verdicts) else Outcome.FAILED


def settle_attempts(run: Run, attempt_ids: Collection[int]) -> None:
    """Brings these attempts' outcomes, and the totals of the locked `run`, in step with their scores."""
    for chunk in bulk.chunks(attempt_ids, ATTEMPTS_PER_QUERY):
        standings: dict[tuple[int, str], list[Standing]] = defaultdict(list)
        scores = Score.objects.filter(attempt__in=chunk)
        for attempt_id, outcome, *standing in scores.values_list("attempt", "attempt__outcome", *Standing._fields):
            standings[attempt_id, outcome].append(Standing(*standing))
        changed: dict[str, list[int]] = defaultdict(list)
        for (attempt_id, before), found in standings.items():
            if (outcome := outcome_of(found)) != before:
                changed[outcome].append(attempt_id)
                bump(run.totals.outcomes, before, -1)
                bump(run.totals.outcomes, outcome)
        for outcome, ids in changed.items():
            Attempt.objects.filter(pk__in=ids).update(outcome=outcome)
