"""Stores spans, which arrive late, twice and out of order, and keeps each trace's summary in step."""

import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import transaction

from datasets.traces.conventions import describes, read_span
from datasets.traces.loading import outlines_of
from datasets.traces.masking import Masker
from datasets.traces.messages import steps_received
from datasets.traces.models import Span, Trace
from datasets.traces.outlines import Ends, Outline, Spent, ends_of, input_of, outline_of, output_of, spent_in
from datasets.traces.spans import Reading, SpanData
from datasets.traces.tagging import store_tags
from judgeval_site import bulk, jsontext
from judgeval_site.facets import Facet, facets_of
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project

TRACES_PER_TRANSACTION = 500
PREVIEW_LENGTH = 300
TOOL = "tool"


class Arrival(NamedTuple):
    outline: Outline
    span: SpanData
    reading: Reading
    encoded: str


class Texts(NamedTuple):
    name: str = ""
    error: str = ""
    input_preview: str = ""
    output_preview: str = ""
    session_id: str = ""
    input_length: int = 0


class Figures(NamedTuple):
    has_root: bool
    has_orphans: bool
    finished: bool
    failed: bool
    start_ns: int
    duration_ns: int
    span_count: int


SUMMARY_COLUMNS = ["revision", "received_at", *Figures._fields, *Spent._fields, *Texts._fields, "facets"]


def store_spans(project: Project, spans: Iterable[SpanData], offline: bool = False) -> None:
    arrivals: dict[str, list[Arrival]] = defaultdict(list)
    if project.masked_attributes or project.masked_patterns:
        spans = map(Masker(project.masked_attributes, project.masked_patterns).mask, spans)
    for span in spans:
        said = read_span(span)
        arrivals[span.trace_id].append(Arrival(outline_of(span, said), span, said, jsontext.dumps(span)))
    for chunk in bulk.chunks(arrivals.items(), TRACES_PER_TRANSACTION):
        _store(project, dict(chunk), offline)


def output_span(trace_id: str, given: Any, output: Any, error: str = "") -> SpanData:
    """A whole trace, for an agent whose output was reported with none."""
    now = time.time_ns()
    said = {"judgment.span_kind": "agent", "judgment.input": given, "judgment.output": output}
    return SpanData(
        trace_id=trace_id,
        span_id=trace_id[:16],
        name="agent",
        start_ns=now,
        end_ns=now,
        failed=bool(error),
        status_message=error,
        attributes={key: value for key, value in said.items() if value is not None},
    )


@transaction.atomic
def _store(project: Project, arrivals: dict[str, list[Arrival]], offline: bool) -> None:
    # One batch a project at a time, or two halves of a trace could each write a summary without the other.
    bulk.lock(project)
    in_project = Trace.objects.within(project)
    stored = {trace.trace_id: trace for trace in in_project.filter(trace_id__in=arrivals)}
    outlines = outlines_of([trace.pk for trace in stored.values()])
    project_id, now = bulk.prepared(Trace, "project", project.pk), time.time()
    new_traces, changed_traces, accepted = [], [], {}
    for trace_id, arrived in arrivals.items():
        trace = stored.get(trace_id)
        known = outlines[trace.pk] if trace else {}
        if (trace and trace.is_erased) or not (news := _take_news(known, arrived)):
            continue
        ends, revision = ends_of(known.values()), trace.revision + 1 if trace else 1
        figures = (*_figures(known, ends.top), *spent_in(known.values()))
        summary = (revision, now, *figures, *_texts(trace, news, ends), _facets(trace, news, ends))
        if trace:
            changed_traces.append((*summary, trace.pk))
        else:
            new_traces.append((project_id, trace_id, offline, *summary))
        accepted[trace_id] = (revision, news)
    bulk.insert(Trace, ["project", "trace_id", "offline", *SUMMARY_COLUMNS], new_traces)
    bulk.update(Trace, SUMMARY_COLUMNS, changed_traces)
    keys = dict(in_project.filter(trace_id__in=accepted).values_list("trace_id", "pk"))
    taken = [
        (keys[trace_id], revision, new) for trace_id, (revision, news) in accepted.items() for new in news.values()
    ]
    bulk.insert(
        Span,
        ["trace", "revision", *Outline._fields, "name", "data"],
        ((key, revision, *new.outline, storable(new.span.name), new.encoded) for key, revision, new in taken),
    )
    tagged = [new for *_, new in taken if type(new.reading.tags) is list]
    store_tags(project, ((new.span.trace_id, str(tag)) for new in tagged for tag in new.reading.tags))


def _take_news(known: dict[str, Outline], arrived: list[Arrival]) -> dict[str, Arrival]:
    """The arrivals that are not repeats or stale updates. Adds them to `known`."""
    news = {}
    for arrival in arrived:
        new = arrival.outline
        old = known.get(new.span_id)
        if old is None or (new.update, new.finished) > (old.update, old.finished):
            known[new.span_id] = new
            news[new.span_id] = arrival
    return news


def _figures(known: dict[str, Outline], top: Outline) -> Figures:
    spans = known.values()
    start = min(span.start_ns for span in spans)
    return Figures(
        has_root=not top.parent_id,
        has_orphans=any(span.parent_id and span.parent_id not in known for span in spans),
        finished=top.finished,
        failed=top.failed,
        start_ns=start,
        duration_ns=max(0, max(span.end_ns for span in spans) - start),
        span_count=len(known),
    )


def _texts(trace: Trace | None, news: dict[str, Arrival], ends: Ends) -> Texts:
    name, error, given, output, session_id, length = Texts(*(getattr(trace, each) for each in Texts._fields if trace))
    if top := news.get(ends.top.span_id):
        name, error = top.span.name, top.span.status_message
    if not ends.opening or ends.opening.span_id in news:
        given = (ends.opening and input_of(news[ends.opening.span_id].reading)) or ""
        length = len(given)
    if not ends.closing or ends.closing.span_id in news:
        output = (ends.closing and output_of(news[ends.closing.span_id].reading)) or ""
    session_id = session_id or next((found for new in news.values() if (found := new.reading.session_id)), "")
    previews = (storable(text[:PREVIEW_LENGTH]) for text in (name, error, given, output, session_id))
    return Texts._make([*previews, length])


def _facets(trace: Trace | None, news: dict[str, Arrival], ends: Ends) -> str:
    facets: dict[Facet, None] = dict.fromkeys(map(tuple, trace.facets)) if trace else {}
    resource = None
    for new in news.values():
        if described := {key: value for key, value in new.span.attributes.items() if describes(key)}:
            facets.update(dict.fromkeys(facets_of(described)))
        if new.span.resource is not resource:
            resource = new.span.resource
            facets.update((facet, None) for facet in facets_of(resource) if not facet[0].startswith("telemetry."))
        if new.outline.kind == "tool":
            facets[TOOL, new.reading.name or new.span.name] = None
    if ends.closing and (closing := news.get(ends.closing.span_id)):
        steps = steps_received(closing.reading)
        facets.update(((TOOL, step.name), None) for step in steps if step.role == "tool_call")
    return jsontext.dumps(list(facets))
