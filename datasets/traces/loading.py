from collections import defaultdict
from collections.abc import Iterable, Mapping

import msgspec

from datasets.traces.conventions import read_span
from datasets.traces.models import Span, Trace
from datasets.traces.outlines import Outline, ends_of, output_of
from datasets.traces.spans import SpanData
from datasets.traces.transcripts import Transcript
from judgeval_site import bulk
from judgeval_site.fields import TextOf

_decode_span = msgspec.json.Decoder(SpanData).decode


def spans_at(revisions: Mapping[int, int]) -> dict[int, list[SpanData]]:
    """The spans of each trace by its key, in order of starting, as they stood at the revision given for it."""
    latest: dict[int, dict[str, str]] = defaultdict(dict)
    rows = Span.objects.filter(trace__in=revisions).order_by("trace", "pk")
    for key, revision, span_id, data in rows.values_list("trace", "revision", "span_id", TextOf("data")):
        if revision <= revisions[key]:
            latest[key][span_id] = data
    return {
        key: sorted(map(_decode_span, spans.values()), key=lambda span: span.start_ns) for key, spans in latest.items()
    }


def transcripts_of(traces: Iterable[Trace]) -> dict[int, Transcript]:
    return {key: Transcript(spans) for key, spans in spans_at({each.pk: each.revision for each in traces}).items()}


def transcript_of(trace: Trace, revision: int | None = None) -> Transcript:
    return Transcript(spans_at({trace.pk: revision or trace.revision})[trace.pk])


def outlines_of(keys: Iterable[int]) -> dict[int, dict[str, Outline]]:
    """The latest outline of each span, by its trace's key and its own id."""
    outlines: dict[int, dict[str, Outline]] = defaultdict(dict)
    rows = Span.objects.filter(trace__in=keys).order_by("trace", "pk").values_list("trace", *Outline._fields)
    for row in bulk.rows(rows):
        outlines[row[0]][row[1]] = Outline._make(row[1:])
    return outlines


def final_outputs(keys: Iterable[int]) -> dict[int, str | None]:
    """What each trace's transcript gives as its output, from only the span that holds it."""
    closing = {}
    for key, outlines in outlines_of(keys).items():
        if last := ends_of(sorted(outlines.values(), key=lambda span: span.start_ns)).closing:
            closing[key] = last.span_id
    spans = Span.objects.filter(trace__in=closing, span_id__in=set(closing.values())).order_by("trace", "pk")
    return {
        key: output_of(read_span(_decode_span(data)))
        for key, span_id, data in spans.values_list("trace", "span_id", TextOf("data"))
        if span_id == closing[key]
    }
