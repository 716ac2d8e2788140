"""A trace as the steps that happened in it. Judges and people read the same ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from django.db.models import TextField
from django.db.models.functions import Cast
from msgspec import Struct

from datasets.traces.conventions import read_span
from datasets.traces.intake import top_span
from datasets.traces.models import Span, Trace
from datasets.traces.spans import SpanData
from judgeval_site import jsontext

_decode_span = msgspec.json.Decoder(SpanData).decode


class Step(Struct):
    role: str
    text: str
    name: str = ""
    span_id: str = ""


class Transcript(Struct):
    """`input` and `output` are the whole trace's, and None where it recorded none."""

    input: str | None
    output: str | None
    steps: list[Step]


def load_spans(traces: Iterable[Trace]) -> dict[int, list[SpanData]]:
    """The spans of each trace by its key, in order of starting, as they stood at its `revision`."""
    revisions = {trace.pk: trace.revision for trace in traces}
    latest: dict[int, dict[str, str]] = defaultdict(dict)
    rows = Span.objects.filter(trace__in=revisions).order_by("trace", "pk")
    for key, revision, span_id, data in rows.values_list("trace", "revision", "span_id", Cast("data", TextField())):
        if revision <= revisions[key]:
            latest[key][span_id] = data
    return {
        key: sorted(map(_decode_span, spans.values()), key=lambda span: span.start_ns) for key, spans in latest.items()
    }


def transcript_of(spans: list[SpanData]) -> Transcript:
    top = top_span(spans)
    whole = read_span(top)
    given, output = _text(whole.input), _text(whole.output)
    steps = [] if given is None else [Step("input", given, span_id=top.span_id)]
    for span in spans:
        said = read_span(span)
        # A function that is traced twice gives a second span with the same content.
        if span is not top and (said.input, said.output) != (whole.input, whole.output):
            steps += _inner_steps(span, said.kind, _text(said.input), _text(said.output))
    if output is not None:
        steps.append(Step("output", output, span_id=top.span_id))
    if top.failed:
        steps.append(Step("error", top.status_message, span_id=top.span_id))
    return Transcript(given, output, steps)


def _inner_steps(span: SpanData, kind: str, given: str | None, output: str | None) -> Iterator[Step]:
    if given is not None:
        yield Step(f"{kind} call", given, span.name, span.span_id)
    if output is not None:
        yield Step(f"{kind} result", output, span.name, span.span_id)
    if span.failed:
        yield Step("error", span.status_message, span.name, span.span_id)


def _text(value: Any) -> str | None:
    return None if value is None else jsontext.as_text(value)
