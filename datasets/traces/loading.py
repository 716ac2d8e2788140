from collections import defaultdict
from collections.abc import Iterable, Mapping

import msgspec

from datasets.traces.models import Span, Trace
from datasets.traces.spans import SpanData
from datasets.traces.transcripts import Transcript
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
