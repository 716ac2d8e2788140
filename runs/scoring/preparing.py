"""Loads what leased scores need, in bulk, and settles those that need no judge."""

import hashlib
from collections.abc import Sequence

from django.conf import settings
from django.db.models import Max
from django.utils import timezone

from datasets.traces.loading import transcripts_of
from datasets.traces.models import Trace
from judges.kinds import prompt
from judges.verdicts import Cause, NoVerdict, Subject
from judgeval_site import jsontext
from runs.models import Attempt, Exchange, Run, Score
from runs.scoring.jobs import Job
from runs.states import AGENT_FAILED, Purpose, ScoreState


def prepare(run: Run, score_ids: Sequence[int]) -> tuple[list[Job], list[int]]:
    """The jobs, some of them already done, and the ids of the scores that must wait for their trace."""
    versions = {version.pk: version for version in run.judge_versions}
    scores = list(Score.objects.filter(pk__in=score_ids).values_list("attempt", "pk", "version"))
    columns = ("pk", "repetition", "trace_id", "agent_error", "revision__fields")
    attempts = Attempt.objects.filter(pk__in={score[0] for score in scores}).values_list(*columns)
    attempt_rows = {pk: row for pk, *row in attempts}
    trace_ids = {row[1] for row in attempt_rows.values() if row[1]}
    traces = {trace.trace_id: trace for trace in Trace.objects.within(run.project_id).filter(trace_id__in=trace_ids)}
    settled = [trace for trace in traces.values() if trace.is_settled]
    is_read = any(versions[score[2]].spec.reads_trace for score in scores)
    transcripts = transcripts_of(settled if is_read else [])
    settled_keys = {trace.pk for trace in settled}
    is_overdue = (timezone.now() - run.queued_at).total_seconds() > settings.TRACE_WAIT_SECONDS

    jobs, waiting = [], []
    for attempt_id, score_id, version_id in sorted(scores):
        repetition, trace_id, agent_error, fields = attempt_rows[attempt_id]
        job = Job(
            score_id=score_id,
            attempt_id=attempt_id,
            repetition=repetition,
            run=run,
            version=versions[version_id],
            subject=Subject(fields),
        )
        trace = traces.get(trace_id)
        if trace and trace.pk in settled_keys:
            job.trace_revision, job.subject.trace = trace.revision, transcripts.get(trace.pk)
            # In an alignment run the judge is on trial, not the agent, so it judges failed traces too.
            if trace.failed and run.purpose == Purpose.TEST:
                agent_error = agent_error or trace.error or "its trace ended in an error"
        if agent_error:
            job.state, job.passed = ScoreState.NOT_APPLICABLE, False
            job.cause, job.reason = AGENT_FAILED, f"The agent failed: {agent_error}"
        elif run.has_agent and not trace_id:
            job.fail(NoVerdict(Cause.TRACE_MISSING, "The agent reported nothing for this example."))
        elif trace_id and job.trace_revision is None:
            # A trace that is still arriving is waited for even past the deadline.
            if not is_overdue or (trace and trace.finished):
                waiting.append(score_id)
                continue
            what = "never finished" if trace else "never arrived"
            job.fail(NoVerdict(Cause.TRACE_MISSING, f"The trace {trace_id} {what}."))
        elif job.version.provider:
            _write_question(job, job.version.provider.base_url)
        jobs.append(job)
    if run.reuse:
        _reuse_verdicts([job for job in jobs if job.reuse_key])
    return jobs, waiting


def _write_question(job: Job, provider_url: str) -> None:
    try:
        job.question = prompt.question_for(job.version.spec, job.subject)
    except Exception as error:
        job.fail(error)
        return
    # The question holds the model, its settings, the reply's schema, and the prompt with the trace's content.
    identity = (job.run.project_id, job.version.provider_id, provider_url, job.question, job.repetition)
    job.reuse_key = hashlib.sha256(jsontext.canonical(identity)).hexdigest()


def _reuse_verdicts(jobs: list[Job]) -> None:
    calls = Exchange.objects.filter(reuse_key__in={job.reuse_key for job in jobs})
    latest = calls.values("reuse_key").annotate(last=Max("pk")).values("last")
    earlier = Exchange.objects.filter(pk__in=latest).values_list("reuse_key", "pk", "reply")
    replies = {key: (pk, str(reply)) for key, pk, reply in earlier}
    for job in jobs:
        if job.reuse_key in replies:
            job.reused_from, reply = replies[job.reuse_key]
            job.decide(prompt.read_verdict(job.version.spec, reply))
