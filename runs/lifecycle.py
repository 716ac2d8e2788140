"""Every change to a run after its start: stopping, resuming, and an SDK's verdicts on its rows."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from uuid import UUID

import msgspec
from django.db import transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django_q.tasks import async_task

from judges.verdicts import Cause
from judgeval_site import bulk
from judgeval_site.errors import Conflict, Refusal
from judgeval_site.fields import storable
from runs.models import Attempt, Exchange, Run, Score
from runs.outcomes import average_within_examples, settle_attempts
from runs.scoring.waking import wake_a_worker
from runs.states import Outcome, Purpose, ScoreState, Status
from runs.totals import Tally, bump

CHANGING = [
    "status",
    "error",
    "is_open",
    "spending_cap",
    "sequence",
    "queued_at",
    "changed_at",
    "finished_at",
    "stored_totals",
]
# A larger run is started and cancelled in parts, so that on SQLite others can write in between.
SCORES_PER_TRANSACTION = 10_000
# The summary of a run with more attempts than this is worked out before anyone asks for it.
WORTH_PREPARING = 2000
PREPARERS: dict[str, str] = {
    Purpose.TEST: "runs.analysis.summary.prepare",
    Purpose.ALIGNMENT: "runs.alignment.aligning.prepare",
}
# Errors that say nothing of the judge or the row, so that trying again is not fishing for a verdict.
PASSING_TROUBLE = Q(cause__in=[Cause.PROVIDER_FAILED, Cause.TIMED_OUT, Cause.INTERNAL]) | (
    Q(cause=Cause.TRACE_MISSING, trace_revision=None) & ~Q(attempt__trace_id="")
)


@contextmanager
def changing(run_id: UUID) -> Iterator[Run]:
    """The run under its lock. Its totals are saved afterwards, and it completes if no score is left."""
    with transaction.atomic():
        run = Run.objects.select_for_update(no_key=True).get(pk=run_id)
        yield run
        if run.status != Status.CANCELLED and not run.totals.counts[ScoreState.PENDING]:
            run.status, run.error, run.is_open = Status.COMPLETED, "", False
            _wrap_up(run)
        run.sequence += 1
        run.changed_at = timezone.now()
        run.finished_at = None if run.is_active else run.finished_at or run.changed_at
        run.stored_totals = msgspec.to_builtins(run.totals, str_keys=True)
        run.save(update_fields=CHANGING)


def _wrap_up(run: Run) -> None:
    if run.repetitions > 1:
        average_within_examples(run)
    if run.purpose in PREPARERS and run.totals.attempts["total"] > WORTH_PREPARING:
        transaction.on_commit(lambda: async_task(PREPARERS[run.purpose], run.pk), robust=True)


def halt_run(run_id: UUID, cause: str) -> None:
    """Ends the run as an error. Its pending scores wait for it to be resumed."""
    with changing(run_id) as run:
        if run.is_active:
            run.status, run.error = Status.ERROR, storable(cause)


def cancel_run(run_id: UUID) -> None:
    with changing(run_id) as run:
        if run.status == Status.COMPLETED:
            raise Conflict("This run has already completed.")
        run.status, run.error, run.is_open = Status.CANCELLED, "", False
        _cancel_some_scores(run)
    while run.status == Status.CANCELLED and run.attempts.filter(outcome=Outcome.PENDING).exists():
        with bulk.turn(), changing(run_id) as run:
            if run.status == Status.CANCELLED:  # else it has been resumed meanwhile
                _cancel_some_scores(run)


def _cancel_some_scores(run: Run) -> None:
    pending = run.attempts.filter(outcome=Outcome.PENDING).order_by("pk").values_list("pk", flat=True)
    ids = list(pending[: SCORES_PER_TRANSACTION // len(run.totals.judges)])

    for version_id, tally in run.totals.judges.items():
        scores = Score.objects.filter(attempt__in=ids, version=version_id, state=ScoreState.PENDING)
        count = scores.update(state=ScoreState.CANCELLED, due_at=None, cause="")
        bump(tally.states, ScoreState.PENDING, -count)
        bump(tally.states, ScoreState.CANCELLED, count)
    Attempt.objects.filter(pk__in=ids).update(outcome=Outcome.UNDETERMINED)
    bump(run.totals.outcomes, Outcome.PENDING, -len(ids))
    bump(run.totals.outcomes, Outcome.UNDETERMINED, len(ids))


def scores_to_retry(run: Run) -> QuerySet[Score]:
    return run.scores.filter(Q(state=ScoreState.CANCELLED) | (Q(state=ScoreState.ERROR) & PASSING_TROUBLE))


def resume_run(run_id: UUID, spending_cap: float | None = None) -> None:
    """Scores what is left, and tries again what failed for a passing reason. Verdicts stay as they are."""
    with changing(run_id) as run:
        if run.is_active:
            return
        run.spending_cap = spending_cap or run.spending_cap
        if run.is_over_its_cap:
            raise Refusal(f"This run has spent ${run.totals.spending.known_cost:.4f}. Give it a higher spending cap.")
        again = scores_to_retry(run)
        Exchange.objects.filter(score__in=again)._raw_delete(again.db)
        attempts = run.attempts.filter(pk__in=again.values("attempt"))
        attempts.update(outcome=Outcome.PENDING)
        # An SDK's verdict was on scores that are about to change.
        run.scores.filter(attempt__outcome=Outcome.PENDING).exclude(sdk_success=None).update(sdk_success=None)
        again.update(state=ScoreState.PENDING, due_at=0, lease="", cause="", reason="")
        _recount(run)
        if not run.totals.counts[ScoreState.PENDING]:
            raise Conflict("This run has nothing left to score.")
        run.status, run.error, run.queued_at = Status.PENDING, "", timezone.now()
        wake_a_worker()


def record_sdk_verdicts(run_id: UUID, verdicts: Mapping[int, bool | None]) -> None:
    """Stores what an SDK's pass condition said, by score id."""
    with changing(run_id) as run:
        attempt_of = dict(run.scores.values_list("pk", "attempt"))
        if unknown := verdicts.keys() - attempt_of.keys():
            raise Refusal(f"This run has no evaluation run {min(unknown)}. Nothing was stored.")
        bulk.update(Score, ["sdk_success"], ((success, pk) for pk, success in verdicts.items()))
        settle_attempts(run, {attempt_of[pk] for pk in verdicts})


def _recount(run: Run) -> None:
    totals = run.totals
    totals.judges, totals.passes = {version_id: Tally() for version_id in totals.judges}, None
    for version_id, *group in run.scores.values_list("version", "state", "value", "passed").annotate(n=Count("pk")):
        totals.judges[version_id].add(*group)
    totals.outcomes = dict(run.attempts.values_list("outcome").annotate(n=Count("pk")))
