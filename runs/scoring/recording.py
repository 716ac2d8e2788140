"""Writes finished jobs, in bulk, if their lease still holds."""

from collections.abc import Sequence
from typing import Any

from datasets.traces.prices import cost_of
from judgeval_site import bulk, jsontext
from judgeval_site.fields import storable
from runs.lifecycle import changing
from runs.models import Exchange, Run, Score
from runs.outcomes import settle_attempts
from runs.scoring.jobs import Job
from runs.states import ScoreState
from runs.totals import Spending, bump

SCORE_COLUMNS = ["due_at", "state", "value", "passed", "cause", "reason", "trace_revision", "reused_from"]
EXCHANGE_COLUMNS = ["score", "reuse_key", "cost", "usage", "seconds", "reply", "instructions", "prompt"]


def record(token: str, run: Run, jobs: Sequence[Job]) -> None:
    # Priced and encoded first, to hold the lock for less time.
    costs = {job.score_id: _cost(job) for job in jobs if job.reply}
    score_rows = {job.score_id: _score_row(job) for job in jobs}
    exchange_rows = {job.score_id: _exchange_row(job, costs.get(job.score_id)) for job in jobs if job.tries}
    with changing(run.pk) as locked:
        mine = Score.objects.filter(pk__in=score_rows, lease=token, due_at__isnull=False)
        held = set(mine.select_for_update(no_key=True).values_list("pk", flat=True))
        bulk.update(Score, SCORE_COLUMNS, (row for pk, row in score_rows.items() if pk in held))
        bulk.insert(Exchange, EXCHANGE_COLUMNS, (row for pk, row in exchange_rows.items() if pk in held))
        written = {job.score_id: job for job in jobs if job.score_id in held}.values()
        for job in written:
            tally = locked.totals.judges[job.version.pk]
            bump(tally.states, ScoreState.PENDING, -1)
            tally.add(job.state, job.value, job.passed)
            _add_spending(locked.totals.spending, job, costs.get(job.score_id))
        settle_attempts(locked, {job.attempt_id for job in written})


def _cost(job: Job) -> float | None:
    usage, provider = job.reply and job.reply.usage, job.version.provider
    return cost_of(usage, job.version.spec.model, provider.protocol) if usage and provider else None


def _add_spending(spending: Spending, job: Job, cost: float | None) -> None:
    spending.reused += job.reused_from is not None
    if job.reply:
        spending.calls += 1
        spending.known_cost += cost or 0
        spending.unpriced_calls += cost is None
        if usage := job.reply.usage:
            spending.input_tokens += usage.input_tokens
            spending.output_tokens += usage.output_tokens


def _score_row(job: Job) -> tuple:
    verdict = (str(job.state), _json(job.value), job.passed, job.cause, storable(job.reason))
    return None, *verdict, job.trace_revision, job.reused_from, job.score_id


def _exchange_row(job: Job, cost: float | None) -> tuple:
    assert job.question
    reuse_key = job.reuse_key if job.state == ScoreState.SCORED else None
    usage, text = (job.reply.usage, job.reply.text) if job.reply else (None, None)
    sent = (_json(job.question.instructions), _json(job.question.prompt))
    return job.score_id, reuse_key, cost, _json(usage), job.seconds, _json(text), *sent


def _json(value: Any) -> str | None:
    return None if value is None else jsontext.dumps(value)
