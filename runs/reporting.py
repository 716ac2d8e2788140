"""What a client tells an open run: its agent's attempts, and the scores of external judges.

The first report of each thing stands, so a request can be sent again safely.
"""

import re
import time
from collections.abc import Mapping, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone
from msgspec import UNSET, Struct

from datasets.models import Revision
from datasets.schemas import TRACE_ID_PATTERN
from datasets.traces.intake import output_span, store_spans
from judgeval_site import bulk, jsontext
from judgeval_site.errors import Conflict, Refusal
from judgeval_site.fields import storable
from runs.lifecycle import changing, halt_run
from runs.models import Attempt, Run, Score
from runs.scoring.waking import wake_a_worker
from runs.states import ACTIVE, ScoreState, Status

IDS_PER_QUERY = 2000
PATIENCE = timedelta(hours=1)
WENT_SILENT = "Nothing was reported for an hour. Resume the experiment to go on, or seal the run."


class Posted(Struct, forbid_unknown_fields=True, omit_defaults=True):
    """An external judge's score. A null value with no error is "not applicable"."""

    value: Any
    reason: str = ""
    error: str = ""
    trace_id: str = ""  # of the evaluator's own work


class Report(Struct, forbid_unknown_fields=True):
    """What an agent did with one example: a trace, a plain output, or an error."""

    example_id: str
    repetition: int = 1
    trace_id: str = ""
    # Not taken from the example, whose fields include expected answers that a judge sees only by asking.
    input: Any = None
    output: Any = UNSET
    error: str = ""
    scores: dict[str, Posted] = {}  # by the name of an external judge

    @property
    def tells_of_agent(self) -> bool:
        return bool(self.trace_id or self.error) or self.output is not UNSET


Checked = Mapping[tuple[int, int], Report]  # by the id of a revision, and the repetition


def report(run: Run, reports: Sequence[Report]) -> None:
    apply(run.pk, checked(run, run.dataset_version.revisions(), reports))


def checked(run: Run, revisions: QuerySet[Revision], reports: Sequence[Report]) -> Checked:
    """Also stores each plain output as a trace."""
    revision_ids: dict[str, int] = {}
    for chunk in bulk.chunks({storable(each.example_id) for each in reports}, IDS_PER_QUERY):
        revision_ids |= revisions.order_by().filter(example_id__in=chunk).values_list("example_id", "pk")
    external = {version.judge.name for version in run.judge_versions if version.kind == "external"}
    by_attempt: dict[tuple[int, int], Report] = {}
    for each in reports:
        example = f"The example {each.example_id!r}"
        if each.example_id not in revision_ids:
            raise Refusal(f"{example} is not in {run.dataset_version}.")
        if not 1 <= each.repetition <= run.repetitions:
            raise Refusal(f"{example} has repetition {each.repetition}, outside 1 to {run.repetitions}.")
        if by_attempt.setdefault((revision_ids[each.example_id], each.repetition), each) is not each:
            raise Refusal(f"{example} is reported twice.")
        if any(
            given and not re.fullmatch(TRACE_ID_PATTERN, given)
            for given in [each.trace_id, *(s.trace_id for s in each.scores.values())]
        ):
            raise Refusal(f"{example} has a trace id that is not 32 hexadecimal digits.")
        if each.trace_id and each.output is not UNSET:
            raise Refusal(f"{example} has both a trace id and an output. Send one.")
        if each.tells_of_agent and not run.has_agent:
            raise Refusal("This run judges its dataset's own traces, so it takes only scores. Start one with `open`.")
        if strangers := each.scores.keys() - external:
            raise Refusal(f"{min(strangers)!r} is not an external judge of this run.")
    plain = [each for each in reports if each.output is not UNSET]
    for each in plain:
        each.trace_id = jsontext.digest([run.pk, each.example_id, each.repetition]).rjust(32, "0")[::-1]
    store_spans(
        run.project, (output_span(each.trace_id, each.input, each.output, each.error) for each in plain), offline=True
    )
    return by_attempt


def apply(run_id: UUID, reports: Checked) -> None:
    with changing(run_id) as run:
        external = {version.judge.name: version.pk for version in run.judge_versions if version.kind == "external"}
        found = 0
        for chunk in bulk.chunks({revision for revision, _ in reports}, IDS_PER_QUERY):
            rows = Attempt.objects.filter(revision__in=chunk, run=run).values_list(
                "pk", "revision", "repetition", "reported_at"
            )
            told = [(pk, each, reported_at) for pk, *key, reported_at in rows if (each := reports.get(tuple(key)))]  # type: ignore[arg-type]
            found += len(told)
            new = [(pk, each) for pk, each, reported_at in told if each.tells_of_agent and reported_at is None]
            if new and not run.is_open:
                raise Conflict(f"This run is {'sealed' if run.is_active else run.status}, and takes no more attempts.")
            now = time.time()
            bulk.update(
                Attempt,
                ["trace_id", "agent_error", "reported_at"],
                ((r.trace_id.lower(), storable(r.error), now, pk) for pk, r in new),
            )
            known = {pk for pk, _ in new} | {pk for pk, _, reported_at in told if reported_at or not run.has_agent}
            _queue(run, {pk: each for pk, each, _ in told}, known, external)
        if found < len(reports):
            raise Refusal("Some of these examples are not in this run. Nothing was stored.")
        if run.error == WENT_SILENT:
            run.status, run.error, run.queued_at = Status.PENDING, "", timezone.now()
            wake_a_worker()


def _queue(run: Run, reports: dict[int, Report], known: set[int], external: dict[str, int]) -> None:
    """A score can be taken up once its attempt is known and, for an external judge, its value."""
    posts = {(pk, external[name]): posted for pk, each in reports.items() for name, posted in each.scores.items()}
    held_back = Score.objects.filter(attempt__in=reports, state=ScoreState.PENDING, due_at=None)
    changes = []
    for pk, attempt, version, stored in held_back.values_list("pk", "attempt", "version", "posted"):
        posted = stored or posts.get((attempt, version))
        is_ready = attempt in known and (version not in external.values() or posted or reports[attempt].error)
        changes.append((posted and jsontext.dumps(posted), 0 if is_ready else None, pk))
    bulk.update(Score, ["posted", "due_at"], changes)


def seal(run_id: UUID) -> None:
    """Whatever has not been reported by now ends as missing."""
    with changing(run_id) as run:
        run.is_open = False
        run.scores.filter(state=ScoreState.PENDING, due_at=None).update(due_at=0)
        if run.error == WENT_SILENT:
            run.status, run.error, run.queued_at = Status.PENDING, "", timezone.now()
        wake_a_worker()


def halt_silent_runs() -> None:
    for run in Run.objects.filter(status__in=ACTIVE, is_open=True, changed_at__lt=timezone.now() - PATIENCE):
        with transaction.atomic():
            halt_run(run.pk, WENT_SILENT)
