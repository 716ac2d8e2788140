"""Starting a run: its attempts and pending scores are written, and a worker is woken."""

import re
from collections.abc import Sequence
from typing import Any

import msgspec
from django.db import transaction
from django.db.models import F, IntegerField, QuerySet, UUIDField, Value
from django.db.models.functions import Cast
from msgspec import UNSET, Struct

from datasets.models import DatasetVersion, Revision
from datasets.schemas import TRACE_ID_PATTERN
from datasets.traces.intake import output_span, store_spans
from judges.models import JudgeVersion
from judgeval_site import bulk, limits
from judgeval_site.errors import Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.models import User
from runs.configs import Choice, check_judges_fit, versions_of
from runs.models import Attempt, Run, RunJudge, Score, TestConfig
from runs.scoring.waking import wake_a_worker
from runs.states import Outcome, ScoreState
from runs.totals import Spending, Tally, Totals


class Report(Struct, forbid_unknown_fields=True):
    """What an agent did with one example: a trace, a plain output, or an error."""

    example_id: str
    repetition: int = 1
    trace_id: str = ""
    # Not taken from the example, whose fields include expected answers that a judge sees only by asking.
    input: Any = None
    output: Any = UNSET
    error: str = ""


def run_config(
    config: TestConfig,
    user: User | None,
    *,
    name: str = "",
    dataset_version: DatasetVersion | None = None,
    overrides: Sequence[Choice] = (),
    reports: Sequence[Report] | None = None,
    repetitions: int = 1,
    reuse: bool = True,
) -> Run:
    run = Run(
        project=config.project,
        config=config,
        name=name or config.name,
        dataset_version=dataset_version or config.dataset.current,
        gate=config.gate,
        repetitions=repetitions,
        reuse=reuse,
        created_by=user,
    )
    return start_run(run, versions_of(config, overrides), reports=reports)


def start_run(
    run: Run,
    versions: Sequence[JudgeVersion],
    *,
    revisions: QuerySet[Revision] | None = None,
    reports: Sequence[Report] | None = None,
) -> Run:
    """Saves and starts `run` on `revisions`, which are all of its dataset version unless given.

    With `reports`, only the agent's traces are judged, and an attempt without one is missing. The dataset's
    own trace would be yesterday's answer.
    """
    dataset_version = run.dataset_version
    example_count = dataset_version.example_count if revisions is None else revisions.count()
    revisions = dataset_version.revisions() if revisions is None else revisions
    _check(run, versions, example_count)
    attempt_count = example_count * run.repetitions
    tallies = {version.pk: Tally({ScoreState.PENDING.value: attempt_count}) for version in versions}
    totals = Totals(tallies, {Outcome.PENDING.value: attempt_count}, Spending())
    run.stored_totals = msgspec.to_builtins(totals, str_keys=True)
    run.name, run.has_agent = storable(run.name), reports is not None
    reported = None if reports is None else _reported_attempts(run, revisions, reports)
    with transaction.atomic():
        run.save(force_insert=True)
        RunJudge.objects.bulk_create(RunJudge(run=run, version=version) for version in versions)
        if reported is None:
            _insert_attempts_on_stored_traces(run, revisions)
        else:
            bulk.insert(Attempt, ["run", "revision", "repetition", "trace_id", "agent_error"], reported)
        for version in versions:
            bulk.insert_from(
                Score,
                run.attempts.order_by("pk"),
                run=F("run"),
                attempt=F("pk"),
                version=Value(version.pk),
                provider=Cast(Value(version.provider_id), IntegerField()),
            )
        wake_a_worker()
    return run


def _check(run: Run, versions: Sequence[JudgeVersion], example_count: int) -> None:
    dataset_version = run.dataset_version
    if len(run.name) > limits.NAME_LENGTH:
        raise Refusal(f"A run's name is at most {limits.NAME_LENGTH} characters.")
    if not 1 <= run.repetitions <= limits.REPETITIONS:
        raise Refusal(f"A run has 1 to {limits.REPETITIONS} repetitions.")
    if not 1 <= len(versions) <= limits.JUDGES_PER_RUN:
        raise Refusal(f"A run has 1 to {limits.JUDGES_PER_RUN} judges.")
    if not example_count:
        raise Refusal(f"{dataset_version} has no examples to score.")
    if (score_count := example_count * run.repetitions * len(versions)) > limits.SCORES_PER_RUN:
        raise Refusal(f"This run would have {score_count:,} scores, and the limit is {limits.SCORES_PER_RUN:,}.")
    check_judges_fit(versions, dataset_version.dataset, dataset_version.schema["properties"])


def _insert_attempts_on_stored_traces(run: Run, revisions: QuerySet[Revision]) -> None:
    for repetition in range(1, run.repetitions + 1):
        bulk.insert_from(
            Attempt,
            revisions,
            run=Cast(Value(run.pk), UUIDField()),
            revision=F("pk"),
            repetition=Value(repetition),
            trace_id=F("trace_id"),
        )


def _reported_attempts(run: Run, revisions: QuerySet[Revision], reports: Sequence[Report]) -> list[tuple]:
    revision_ids = dict(revisions.values_list("example_id", "pk"))
    by_attempt: dict[tuple[str, int], Report] = {}
    for report in reports:
        example = f"The example {report.example_id!r}"
        if report.example_id not in revision_ids:
            raise Refusal(f"{example} is not in {run.dataset_version}.")
        if not 1 <= report.repetition <= run.repetitions:
            raise Refusal(f"{example} has repetition {report.repetition}, outside 1 to {run.repetitions}.")
        if by_attempt.setdefault((report.example_id, report.repetition), report) is not report:
            raise Refusal(f"{example} is reported twice.")
        if report.trace_id and not re.fullmatch(TRACE_ID_PATTERN, report.trace_id):
            raise Refusal(f"{example} has a trace id that is not 32 hexadecimal digits.")
        if report.trace_id and report.output is not UNSET:
            raise Refusal(f"{example} has both a trace id and an output. Send one.")
    _trace_plain_outputs(run, [report for report in reports if report.output is not UNSET])
    run_id, unreported = bulk.prepared(Attempt, "run", run.pk), Report("")
    return [
        (run_id, revision_id, repetition, report.trace_id.lower(), storable(report.error))
        for repetition in range(1, run.repetitions + 1)
        for example_id, revision_id in revision_ids.items()
        for report in [by_attempt.get((example_id, repetition), unreported)]
    ]


def _trace_plain_outputs(run: Run, reports: list[Report]) -> None:
    spans = []
    for report in reports:
        spans.append(output_span("agent", report.input, report.output, report.error))
        report.trace_id = spans[-1].trace_id
    store_spans(run.project, spans, offline=True)
