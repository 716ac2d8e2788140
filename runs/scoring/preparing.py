"""Loads what leased scores need, in bulk, and settles those that need no judge."""

import hashlib
import time
from collections.abc import Sequence

from django.conf import settings
from django.db.models import Max

from datasets.traces.loading import spans_at
from datasets.traces.models import Trace, is_settled
from datasets.traces.transcripts import Transcript
from judges.kinds.prompt import Interview
from judges.verdicts import Cause, NoVerdict, Subject, focused
from judgeval_site import jsontext
from runs.models import Attempt, Exchange, Run, Score
from runs.scoring.jobs import Job
from runs.states import AGENT_FAILED, AGENT_FAILED_REASON, Purpose, ScoreState

SETTLING = ("finished", "has_root", "has_orphans", "received_at")


def prepare(run: Run, score_ids: Sequence[int]) -> tuple[list[Job], list[int]]:
    """The jobs, some of them already done, and the ids of the scores that must wait for their trace."""
    versions = {version.pk: version for version in run.judge_versions}
    scores = list(Score.objects.filter(pk__in=score_ids).values_list("attempt", "pk", "version", "posted"))
    columns = ("pk", "repetition", "trace_id", "agent_error", "reported_at", "revision__fields")
    attempts = {
        pk: row for pk, *row in Attempt.objects.filter(pk__in={score[0] for score in scores}).values_list(*columns)
    }
    stored = Trace.objects.within(run.project_id).filter(trace_id__in={row[1] for row in attempts.values() if row[1]})
    traces = {
        row.trace_id: row
        for row in stored.values_list(
            *SETTLING, "pk", "trace_id", "revision", "failed", "error", "is_erased", named=True
        )
    }
    settled = {row.pk: row.revision for row in traces.values() if is_settled(*row[: len(SETTLING)])}
    is_read = any(versions[score[2]].spec.reads_trace for score in scores)
    transcripts = {key: Transcript(spans) for key, spans in spans_at(settled if is_read else {}).items()}
    long_ago, queued_at = time.time() - settings.TRACE_WAIT_SECONDS, run.queued_at.timestamp()
    jobs, waiting = [], []
    for attempt_id, score_id, version_id, posted in sorted(scores, key=lambda score: score[:2]):
        repetition, trace_id, agent_error, reported_at, fields = attempts[attempt_id]
        job = Job(
            score_id=score_id,
            attempt_id=attempt_id,
            repetition=repetition,
            run=run,
            version=versions[version_id],
            subject=Subject(fields),
            posted=posted,
        )
        trace = traces.get(trace_id)
        if trace and trace.pk in settled:
            job.trace_revision, job.subject.trace = trace.revision, transcripts.get(trace.pk)
            # In an alignment run the judge is on trial, not the agent, so it judges failed traces too.
            if trace.failed and run.purpose == Purpose.TEST:
                agent_error = agent_error or trace.error or "its trace ended in an error"
        if trace and trace.is_erased:
            job.fail(NoVerdict(Cause.TRACE_MISSING, "The trace was erased."))
        elif agent_error:
            job.state, job.passed = ScoreState.NOT_APPLICABLE, False
            job.cause, job.reason = AGENT_FAILED, AGENT_FAILED_REASON + agent_error
        elif run.has_agent and not trace_id:
            job.fail(NoVerdict(Cause.TRACE_MISSING, "The agent reported nothing for this example."))
        elif trace_id and job.trace_revision is None:
            # A trace that is still arriving is waited for even past the deadline.
            if max(queued_at, reported_at or 0) > long_ago or (trace and trace.finished):
                waiting.append(score_id)
                continue
            job.fail(
                NoVerdict(Cause.TRACE_MISSING, f"The trace {trace_id} never {'finished' if trace else 'arrived'}.")
            )
        elif job.version.provider:
            _write_questions(job)
        jobs.append(job)
    if run.reuse:
        _reuse_verdicts([job for job in jobs if job.reuse_key])
    return jobs, waiting


def _write_questions(job: Job) -> None:
    provider, spec = job.version.provider, job.version.spec
    assert provider
    try:
        job.interview = interview = Interview(spec, focused(job.subject, spec.focus), provider.budget)
    except Exception as error:
        job.fail(error)
        return
    # A question holds the model, its settings, the reply's schema, and the prompt. The mark stands for the trace.
    identity = (job.run.project_id, provider.pk, provider.base_url, interview.questions, interview.mark, job.repetition)
    job.reuse_key = hashlib.sha256(jsontext.canonical(identity)).hexdigest()


def _reuse_verdicts(jobs: list[Job]) -> None:
    calls = Exchange.objects.filter(reuse_key__in={job.reuse_key for job in jobs})
    latest = calls.values("reuse_key").annotate(last=Max("pk")).values("last")
    earlier = Exchange.objects.filter(pk__in=latest).values_list("reuse_key", "pk", "reply")
    replies = {key: (pk, str(reply)) for key, pk, reply in earlier}
    for job in jobs:
        if job.reuse_key in replies and job.interview:
            job.reused_from, reply = replies[job.reuse_key]
            job.decide(job.interview.verdict_in(reply))
