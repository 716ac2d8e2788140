"""Removing a customer's content from everywhere that it was copied to. Figures stay, and so does a marker."""

from collections.abc import Iterable
from typing import Any

from django.db import connection, transaction
from django.db.models import Q, QuerySet
from msgspec import Struct

from datasets import editing
from datasets.models import Dataset, DatasetVersion, Revision, Upload
from datasets.slicing import count_in
from datasets.traces.models import Span, Tag, Trace
from datasets.traces.spans import SpanData
from judges.labeling.models import Assignment, Label
from judges.models import JudgeVersion
from judgeval_site import bulk, jsontext
from judgeval_site.errors import NotFound, Refusal
from judgeval_site.facets import having
from judgeval_site.fields import storable
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.audit import audit
from judgeval_site.projects.models import BackgroundJob, Project
from runs.models import Attempt, Exchange, Memo, Score

MARKER = "[erased]"
CUSTOMER_KEYS = ("judgment.customer_id", "judgment.customer_user_id", "user.id", "enduser.id", "customer_id", "user_id")
CHUNK = 2000


class Erased(Struct):
    traces: int
    examples: int
    scores: int


def erase(access: Access, trace_id: str = "", customer_id: str = "") -> Erased:
    access.require(Ability.MANAGE)
    if bool(trace_id) == bool(customer_id):
        raise Refusal("Give either a trace id or a customer id.")
    project = access.project
    wanted = (
        Q(trace_id=storable(trace_id).lower())
        if trace_id
        else Q(*(having((key, customer_id)) for key in CUSTOMER_KEYS), _connector=Q.OR)
    )
    trace_ids = set(Trace.objects.within(project).filter(wanted).values_list("trace_id", flat=True))
    revisions = _revisions(project, trace_ids, wanted)
    if not trace_ids and not revisions:
        raise NotFound("This project has no trace or example with that id.")
    if connection.vendor == "sqlite":
        connection.cursor().execute("PRAGMA secure_delete = ON")
    with transaction.atomic():
        # An agent that was run on an erased example has it in its trace.
        attempts = _found(Attempt.objects.within(project), "revision", revisions) | _found(
            Attempt.objects.within(project), "trace_id", trace_ids
        )
        trace_ids |= _found(Attempt.objects.filter(run__has_agent=True), "pk", attempts, "trace_id")
        scores = _found(Score.objects.all(), "attempt", attempts)
        trace_ids |= {
            each["trace_id"]
            for each in _values(Score.objects.all(), "pk", scores, "posted")
            if each and "trace_id" in each
        }
        _erase_traces(project, trace_ids)
        _erase_scores(attempts, scores)
        _erase_notes(project, revisions, trace_ids)
        examples = _erase_examples(revisions)
        _erase_few_shots(project, {example_id for _, example_id in examples})
        Memo.objects.filter(run__project=project).delete()
        Upload.objects.within(project).delete()
        BackgroundJob.objects.within(project).filter(status__in=["completed", "error", "cancelled"]).delete()
        erased = Erased(len(trace_ids - {""}), len(examples), len(scores))
        audit(access.user, project, f"erased {erased.traces:,} traces and {erased.examples:,} examples", project.pk)
    for dataset in Dataset.objects.within(project).filter(pk__in={dataset for dataset, _ in examples}):
        editing.remove_examples(
            dataset, access.user, _found(dataset.current.revisions(), "pk", revisions, "example_id")
        )
    return erased


def _values(records: QuerySet, key: str, among: Iterable, column: str) -> list[Any]:
    return [
        each
        for chunk in bulk.chunks(among, CHUNK)
        for each in records.filter(**{f"{key}__in": chunk}).values_list(column, flat=True)
    ]


def _found(records: QuerySet, key: str, among: Iterable, column: str = "pk") -> set[Any]:
    return set(_values(records, key, among, column))


def _update(records: QuerySet, key: str, among: Iterable, **changes: Any) -> None:
    for chunk in bulk.chunks(among, CHUNK):
        records.filter(**{f"{key}__in": chunk}).update(**changes)


def _revisions(project: Project, trace_ids: set[str], wanted: Q) -> set[int]:
    """Every revision of each example that was made from these traces, or that holds one as its history."""
    own, traces = Revision.objects.within(project), Trace.objects.within(project)
    sessions = _found(traces, "trace_id", trace_ids, "session_id") - {""}
    neighbours = _found(own, "trace_id", _found(traces, "session_id", sessions, "trace_id") - trace_ids)
    direct = _found(own, "trace_id", trace_ids) | set(own.filter(wanted).values_list("pk", flat=True))
    direct |= {pk for pk in neighbours if own.get(pk=pk).fields.get("history")}
    examples = {
        row
        for chunk in bulk.chunks(direct, CHUNK)
        for row in own.filter(pk__in=chunk).values_list("dataset", "example_id")
    }
    return {
        pk
        for dataset, example_id in examples
        for pk in own.filter(dataset=dataset, example_id=example_id).values_list("pk", flat=True)
    }


def _erase_traces(project: Project, trace_ids: set[str]) -> None:
    traces = Trace.objects.within(project)
    for chunk in bulk.chunks(trace_ids, CHUNK):
        shapes = Span.objects.filter(trace__in=traces.filter(trace_id__in=chunk)).values(
            "pk", "trace__trace_id", "span_id", "parent_id", "start_ns", "end_ns"
        )
        rows = (
            (
                MARKER,
                jsontext.dumps(
                    SpanData(
                        trace_id=row["trace__trace_id"],
                        span_id=row["span_id"],
                        parent_id=row["parent_id"],
                        name=MARKER,
                        start_ns=row["start_ns"],
                        end_ns=row["end_ns"],
                    )
                ),
                row["pk"],
            )
            for row in list(shapes)
        )
        bulk.update(Span, ["name", "data"], rows)
        Tag.objects.within(project).filter(trace_id__in=chunk).delete()
    texts = dict.fromkeys(["name", "input_preview", "output_preview"], MARKER)
    _update(traces, "trace_id", trace_ids, is_erased=True, error="", session_id="", facets=[], **texts)


def _erase_scores(attempts: set[int], scores: set[int]) -> None:
    _update(Attempt.objects.exclude(agent_error=""), "pk", attempts, agent_error=MARKER)
    # Taking away its lease keeps a worker from writing what it has already read.
    _update(Score.objects.all(), "pk", scores, reason=MARKER, posted=None, citations=None, lease="")
    calls = scores | _found(Score.objects.exclude(reused_from=None), "pk", scores, "reused_from")
    _update(Exchange.objects.all(), "pk", calls, prompt=MARKER, reply=MARKER, reuse_key=None)


def _erase_notes(project: Project, revisions: set[int], trace_ids: set[str]) -> None:
    for key, among in (("revision", revisions), ("trace_id", trace_ids - {""})):
        _update(Label.objects.within(project).exclude(note=""), key, among, note=MARKER)
        _update(Assignment.objects.within(project), f"item__{key}", among, note="", correction=None)


def _erase_examples(revisions: set[int]) -> set[tuple[Any, str]]:
    examples = set()
    for revision in (each for chunk in bulk.chunks(revisions, CHUNK) for each in Revision.objects.filter(pk__in=chunk)):
        examples.add((revision.dataset_id, revision.example_id))

        fields = {name: value if value == revision.trace_id else None for name, value in revision.fields.items()}
        for version in DatasetVersion.objects.filter(
            dataset=revision.dataset_id, number__gte=revision.added_in, number__lt=revision.removed_in or 2**31 - 1
        ):
            count_in(version.slices, revision.facets, -1)
            version.save(update_fields=["slices"])
        Revision.objects.filter(pk=revision.pk).update(fields=fields, metadata={"erased": True}, facets=[])
    return examples


def _erase_few_shots(project: Project, example_ids: set[str]) -> None:
    for version in JudgeVersion.objects.within(project).filter(kind="prompt"):
        shots = version.definition.get("few_shots", [])
        if len(kept := [each for each in shots if each.get("example_id") not in example_ids]) < len(shots):
            JudgeVersion.objects.filter(pk=version.pk).update(definition=version.definition | {"few_shots": kept})
            Exchange.objects.filter(score__version=version).update(instructions=MARKER, reuse_key=None)
