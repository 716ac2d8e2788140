"""Writes finished jobs, in bulk, if their lease still holds."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from msgspec.structs import astuple

from datasets.traces.prices import Usage
from judgeval_site import bulk, jsontext
from judgeval_site.fields import storable
from runs.lifecycle import changing
from runs.models import Exchange, Run, Score
from runs.outcomes import settle_attempts
from runs.scoring.jobs import Job
from runs.states import ScoreState, Status
from runs.totals import Spending, bump

SCORE_COLUMNS = ["due_at", "state", "value", "passed", "cause", "reason", "citations", "trace_revision", "reused_from"]
EXCHANGE_COLUMNS = ["score", "reuse_key", "cost", "usage", "seconds", "reply", "instructions", "prompt"]


class Bill(NamedTuple):
    calls: int = 0
    usage: Usage | None = None
    cost: float | None = None


def record(token: str, run: Run, jobs: Sequence[Job]) -> None:
    # Priced and encoded first, to hold the lock for less time.
    bills = {job.score_id: _bill(job) for job in jobs if job.tries}
    score_rows = {job.score_id: _score_row(job) for job in jobs}
    exchange_rows = {job.score_id: _exchange_row(job, bills[job.score_id]) for job in jobs if job.tries}
    with changing(run.pk) as locked:
        locked.judge_versions = run.judge_versions
        mine = Score.objects.filter(pk__in=score_rows, lease=token, due_at__isnull=False)
        held = set(mine.select_for_update(no_key=True).values_list("pk", flat=True))
        bulk.update(Score, SCORE_COLUMNS, (row for pk, row in score_rows.items() if pk in held))
        bulk.insert(Exchange, EXCHANGE_COLUMNS, (row for pk, row in exchange_rows.items() if pk in held))
        written = {job.score_id: job for job in jobs if job.score_id in held}.values()
        for job in written:
            tally = locked.totals.judges[job.version.pk]
            bump(tally.states, ScoreState.PENDING, -1)
            tally.add(job.state, job.value, job.passed)
            locked.totals.spending.reused += job.reused_from is not None
            if job.tries:
                _add_spending(locked.totals.spending, bills[job.score_id])
        settle_attempts(locked, {job.attempt_id for job in written})
        if locked.is_active and locked.is_over_its_cap:
            locked.status = Status.ERROR
            locked.error = f"It reached its spending cap of ${locked.spending_cap:g}. Resume it with a higher one."


def _bill(job: Job) -> Bill:
    assert job.interview and job.version.provider
    usages = job.interview.usages
    costs = [job.version.provider.cost(usage, job.version.spec.model) for usage in usages]
    known = [astuple(usage) for usage in usages if usage]
    total = Usage(*map(sum, zip(*known, strict=True))) if known else None
    return Bill(len(usages), total, None if None in costs or not costs else sum(filter(None, costs)))


def _add_spending(spending: Spending, bill: Bill) -> None:
    spending.calls += bill.calls
    spending.known_cost += bill.cost or 0
    spending.unpriced_calls += bill.calls if bill.cost is None else 0
    if bill.usage:
        spending.input_tokens += bill.usage.input_tokens
        spending.output_tokens += bill.usage.output_tokens


def _score_row(job: Job) -> tuple:
    verdict = (
        str(job.state),
        _json(job.value),
        job.passed,
        job.cause,
        storable(job.reason),
        _json(job.citations or None),
    )
    return None, *verdict, job.trace_revision, job.reused_from, job.score_id


def _exchange_row(job: Job, bill: Bill) -> tuple:
    interview = job.interview
    assert interview
    reuse_key = job.reuse_key if job.state == ScoreState.SCORED else None
    texts = (interview.raw_reply, interview.questions[0].instructions, interview.rendered)
    return job.score_id, reuse_key, bill.cost, _json(bill.usage), job.seconds, *map(_json, texts)


def _json(value: Any) -> str | None:
    return None if value is None else jsontext.dumps(value)
