"""One module for each way of naming span attributes."""

from datasets.traces.conventions import judgeval
from datasets.traces.spans import Reading, SpanData


def read_span(span: SpanData) -> Reading:
    return judgeval.read(span)
