"""Stores spans, which arrive late, twice and out of order, and keeps each trace's summary in step."""

import secrets
import time
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

from django.db import transaction

from datasets.traces.conventions import read_span
from datasets.traces.models import Span, Trace
from datasets.traces.spans import Reading, SpanData
from judgeval_site import bulk, jsontext
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project

TRACES_PER_TRANSACTION = 500
PREVIEW_LENGTH = 300


class Outline(NamedTuple):
    """The columns of a span that its trace's summary is made from."""

    span_id: str
    parent_id: str
    update: int
    finished: bool
    failed: bool
    start_ns: int
    end_ns: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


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


class Figures(NamedTuple):
    has_root: bool
    has_orphans: bool
    finished: bool
    failed: bool
    start_ns: int
    duration_ns: int
    span_count: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None


SUMMARY_COLUMNS = ["revision", "received_at", *Figures._fields, *Texts._fields]


def store_spans(project: Project, spans: Iterable[SpanData], offline: bool = False) -> None:
    arrivals: dict[str, list[Arrival]] = defaultdict(list)
    for span in spans:
        said = read_span(span)
        outline = Outline(
            span.span_id,
            span.parent_id,
            said.update,
            said.finished,
            span.failed,
            span.start_ns,
            span.end_ns,
            said.input_tokens,
            said.output_tokens,
            said.cost,
        )
        arrivals[span.trace_id].append(Arrival(outline, span, said, jsontext.dumps(span)))
    for chunk in bulk.chunks(arrivals.items(), TRACES_PER_TRANSACTION):
        _store(project, dict(chunk), offline)


def output_span(name: str, given: Any, output: Any, error: str = "") -> SpanData:
    """A whole trace, for an agent whose output was reported with none."""
    now = time.time_ns()
    said = {"judgment.span_kind": "agent", "judgment.input": given, "judgment.output": output}
    return SpanData(
        trace_id=secrets.token_hex(16),
        span_id=secrets.token_hex(8),
        name=name,
        start_ns=now,
        end_ns=now,
        failed=bool(error),
        status_message=error,
        attributes={key: value for key, value in said.items() if value is not None},
    )


@transaction.atomic
def _store(project: Project, arrivals: dict[str, list[Arrival]], offline: bool) -> None:
    # One batch a project at a time, or two halves of a trace could each write a summary without the other.
    list(Project.objects.select_for_update(no_key=True).filter(pk=project.pk).values_list("pk"))
    in_project = Trace.objects.within(project)
    stored = {trace.trace_id: trace for trace in in_project.filter(trace_id__in=arrivals)}
    outlines = _stored_outlines(stored.values())
    project_id, now = bulk.prepared(Trace, "project", project.pk), time.time()
    new_traces, changed_traces, accepted = [], [], {}
    for trace_id, arrived in arrivals.items():
        trace = stored.get(trace_id)
        known = outlines[trace.pk] if trace else {}
        if not (news := _take_news(known, arrived)):
            continue
        top = top_span(known.values())
        revision = trace.revision + 1 if trace else 1
        summary = (revision, now, *_figures(known, top), *_texts(trace, news, top))
        if trace:
            changed_traces.append((*summary, trace.pk))
        else:
            new_traces.append((project_id, trace_id, offline, *summary))
        accepted[trace_id] = (revision, news)
    bulk.insert(Trace, ["project", "trace_id", "offline", *SUMMARY_COLUMNS], new_traces)
    bulk.update(Trace, SUMMARY_COLUMNS, changed_traces)
    keys = dict(in_project.filter(trace_id__in=accepted).values_list("trace_id", "pk"))
    bulk.insert(
        Span,
        ["trace", "revision", *Outline._fields, "name", "data"],
        (
            (keys[trace_id], revision, *arrival.outline, storable(arrival.span.name), arrival.encoded)
            for trace_id, (revision, news) in accepted.items()
            for arrival in news.values()
        ),
    )


def _stored_outlines(traces: Iterable[Trace]) -> dict[int, dict[str, Outline]]:
    outlines: dict[int, dict[str, Outline]] = defaultdict(dict)
    rows = Span.objects.filter(trace__in=traces).order_by("pk").values_list("trace", *Outline._fields)
    for trace_key, *columns in rows:
        outlines[trace_key][columns[0]] = Outline(*columns)
    return outlines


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


def top_span(spans: Iterable[Any]) -> Any:
    """The root or, where there is none, the earliest span whose parent is missing."""
    spans = list(spans)
    ids = {span.span_id for span in spans}
    return min(spans, key=lambda span: (span.parent_id != "", span.parent_id in ids, span.start_ns))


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
        input_tokens=_total(span.input_tokens for span in spans),
        output_tokens=_total(span.output_tokens for span in spans),
        cost=_total(span.cost for span in spans),
    )


def _total(amounts: Iterable[Any]) -> Any:
    stated = [amount for amount in amounts if amount is not None]
    return sum(stated) if stated else None


def _texts(trace: Trace | None, news: dict[str, Arrival], top: Outline) -> Texts:
    texts = Texts(*(getattr(trace, name) for name in Texts._fields)) if trace else Texts()
    session_id = texts.session_id or next((s for new in news.values() if (s := new.reading.session_id)), "")
    if arrival := news.get(top.span_id):
        shown = (arrival.span.name, arrival.span.status_message, arrival.reading.input, arrival.reading.output)
        texts = Texts(*map(_preview, shown))
    return texts._replace(session_id=_preview(session_id))


def _preview(value: Any) -> str:
    return "" if value is None else storable(jsontext.as_text(value)[:PREVIEW_LENGTH])
