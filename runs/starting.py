"""Starting a run: its attempts and pending scores are written, and a worker is woken."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext
from typing import NamedTuple

import msgspec
from django.db import transaction
from django.db.models import F, FloatField, IntegerField, QuerySet, Value
from django.db.models.functions import Cast
from django.utils import timezone

from datasets.models import Revision
from datasets.traces.prices import Usage
from judges.models import JudgeVersion
from judgeval_site import bulk, limits
from judgeval_site.errors import Refusal
from judgeval_site.fields import storable
from runs import reporting
from runs.configs import check_judges_fit
from runs.criteria import checked_criteria
from runs.lifecycle import SCORES_PER_TRANSACTION
from runs.models import Attempt, Run, RunJudge, Score
from runs.scoring.waking import wake_a_worker
from runs.states import UNSTARTED, Outcome, ScoreState, Status
from runs.totals import Spending, Tally, Totals


class Planned(NamedTuple):
    revision: int
    repetition: int
    trace_id: str
    agent_error: str = ""


def start_run(
    run: Run,
    versions: Sequence[JudgeVersion],
    on: QuerySet[Revision] | Sequence[Planned] | None = None,
    reports: Sequence[reporting.Report] | None = None,
) -> Run:
    """Saves and starts `run` on these examples or attempts, or on its whole dataset version.

    A run that has an agent judges only the traces that are reported to it. The dataset's own trace would be
    yesterday's answer.
    """
    if on is None:
        on, attempt_count = run.dataset_version.revisions(), run.dataset_version.example_count * run.repetitions
    else:
        attempt_count = on.count() * run.repetitions if isinstance(on, QuerySet) else len(on)
    _check(run, versions, attempt_count)
    tallies = {version.pk: Tally({ScoreState.PENDING.value: attempt_count}) for version in versions}
    totals = Totals(tallies, {Outcome.PENDING.value: attempt_count}, Spending())
    run.stored_totals, run.name = msgspec.to_builtins(totals, str_keys=True), storable(run.name)
    stays_open = run.is_open or (reports is None and any(version.kind == "external" for version in versions))
    awaits_agent = run.has_agent and isinstance(on, QuerySet)
    run.is_open, run.judge_versions = stays_open or reports is not None, list(versions)
    checked = reporting.checked(run, on, reports) if reports and isinstance(on, QuerySet) else {}
    score_count = attempt_count * len(versions)
    with nullcontext() if score_count > SCORES_PER_TRANSACTION else transaction.atomic():
        _write(run, _planned(run, on) if isinstance(on, QuerySet) else on, awaits_agent)
        bulk.analyse(Attempt, attempt_count)
        bulk.analyse(Score, score_count)
        _release(run, checked, stays_open)
    return run


def check_spending_cap(cap: float | None, versions: Sequence[JudgeVersion]) -> None:
    if cap is None:
        return
    unpriced = [each for each in versions if each.provider and each.provider.cost(Usage(1, 1), each.spec.model) is None]
    if unpriced:
        advice = "A superuser can give it one under Providers in the admin."
        raise Refusal(f"A spending cap cannot be kept, because {unpriced[0].model} has no known price. {advice}")


def _check(run: Run, versions: Sequence[JudgeVersion], attempt_count: int) -> None:
    dataset_version = run.dataset_version
    if len(run.name) > limits.NAME_LENGTH:
        raise Refusal(f"A run's name is at most {limits.NAME_LENGTH} characters.")
    if not 1 <= run.repetitions <= limits.REPETITIONS:
        raise Refusal(f"A run has 1 to {limits.REPETITIONS} repetitions.")
    if not 1 <= len(versions) <= limits.JUDGES_PER_RUN:
        raise Refusal(f"A run has 1 to {limits.JUDGES_PER_RUN} judges.")
    if not attempt_count:
        raise Refusal(f"{dataset_version} has no examples to score, or none that match.")
    if (score_count := attempt_count * len(versions)) > limits.SCORES_PER_RUN:
        raise Refusal(f"This run would have {score_count:,} scores, and the limit is {limits.SCORES_PER_RUN:,}.")
    check_judges_fit(versions, dataset_version.dataset, dataset_version.schema["properties"])
    check_spending_cap(run.spending_cap, versions)
    checked_criteria(versions, run.gate, run.pass_condition)


def _planned(run: Run, revisions: QuerySet[Revision]) -> Iterator[Planned]:
    rows = revisions.values_list("pk", "trace_id", "position", named=True)
    for repetition in range(1, run.repetitions + 1):
        for chunk in bulk.walk(rows, "position", SCORES_PER_TRANSACTION):
            yield from (Planned(row.pk, repetition, "" if run.has_agent else row.trace_id) for row in chunk)


def _write(run: Run, attempts: Iterable[Planned], awaits_agent: bool) -> None:
    """Out of sight, so that a start which is cut short never looks like a run."""
    with transaction.atomic():
        run.status = UNSTARTED
        run.save(force_insert=True)
        RunJudge.objects.bulk_create(RunJudge(run=run, version=version) for version in run.judge_versions)
    key, last = bulk.prepared(Attempt, "run", run.pk), 0
    for chunk in bulk.chunks(attempts, SCORES_PER_TRANSACTION // len(run.judge_versions)):
        with bulk.turn():
            bulk.insert(Attempt, ["run", *Planned._fields], ((key, *planned) for planned in chunk))
            new = run.attempts.filter(pk__gt=last).order_by("pk")
            for version in run.judge_versions:
                is_awaited = run.is_open and (awaits_agent or version.kind == "external")
                bulk.insert_from(
                    Score,
                    new,
                    run=F("run"),
                    attempt=F("pk"),
                    version=Value(version.pk),
                    provider=Cast(Value(version.provider_id), IntegerField()),
                    due_at=Cast(Value(None if is_awaited else 0), FloatField()),
                )
            last = new.values_list("pk", flat=True).latest("pk")


@transaction.atomic
def _release(run: Run, reports: reporting.Checked, stays_open: bool) -> None:
    run.status, run.queued_at, run.changed_at = Status.PENDING, timezone.now(), timezone.now()
    run.save(update_fields=["status", "queued_at", "changed_at"])
    if reports:
        reporting.apply(run.pk, reports)
    if run.is_open and not stays_open:
        reporting.seal(run.pk)
    wake_a_worker()
