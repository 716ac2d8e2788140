"""Collects every span of the traces that an experiment starts. There is no bounded queue, so none is dropped."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from opentelemetry import trace
from opentelemetry.context import Context
from opentelemetry.sdk.trace import ReadableSpan, SpanLimits, SpanProcessor, TracerProvider
from opentelemetry.sdk.trace.sampling import ALWAYS_ON

from judgeval_site_client.connection import as_json

NO_LIMITS = SpanLimits(
    max_span_attributes=SpanLimits.UNSET, max_events=SpanLimits.UNSET, max_span_attribute_length=SpanLimits.UNSET
)


class _Router(SpanProcessor):
    def __init__(self) -> None:
        self.recorders: dict[int, Recorder] = {}
        self.provider = TracerProvider(sampler=ALWAYS_ON, span_limits=NO_LIMITS)
        self.provider.add_span_processor(self)
        self._joined = {id(self.provider)}

    def join(self, provider: Any) -> None:
        if id(provider) not in self._joined and hasattr(provider, "add_span_processor"):
            self._joined.add(id(provider))
            provider.add_span_processor(self)

    def on_end(self, span: ReadableSpan) -> None:
        if span.context and (recorder := self.recorders.get(span.context.trace_id)):
            recorder.keep(span)


_router = cache(_Router)


class Recorder:
    def __init__(self, provider: Any = None) -> None:
        self._spans: list[ReadableSpan] = []
        self._lock = threading.Lock()
        if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
            trace.set_tracer_provider(_router().provider)
        for each in (trace.get_tracer_provider(), provider):
            _router().join(each)
        self._tracer = _router().provider.get_tracer(__name__)

    @contextmanager
    def new_trace(self, name: str, kind: str, given: Any) -> Iterator[trace.Span]:
        attributes = {"judgment.span_kind": kind, "judgment.input": as_json(given)}
        with self._tracer.start_as_current_span(name, Context(), attributes=attributes) as span:
            _router().recorders[span.get_span_context().trace_id] = self
            yield span

    def keep(self, span: ReadableSpan) -> None:
        with self._lock:
            self._spans.append(span)

    def take(self) -> list[ReadableSpan]:
        with self._lock:
            spans, self._spans = self._spans, []
        return spans

    def close(self) -> None:
        for trace_id in [key for key, recorder in list(_router().recorders.items()) if recorder is self]:
            del _router().recorders[trace_id]


def id_of(span: trace.Span) -> str:
    return f"{span.get_span_context().trace_id:032x}"


def set_output(span: trace.Span, output: Any) -> None:
    if output is not None:
        span.set_attribute(
            "judgment.output", output.encode(errors="replace").decode() if isinstance(output, str) else as_json(output)
        )
