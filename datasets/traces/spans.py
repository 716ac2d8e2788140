"""A span as plain data, whichever way it arrived."""

from typing import Any

from msgspec import Struct


class SpanData(Struct, kw_only=True, gc=False):
    trace_id: str
    span_id: str
    parent_id: str = ""
    name: str
    start_ns: int
    end_ns: int
    failed: bool = False
    status_message: str = ""
    attributes: dict[str, Any] = {}
    events: list[dict[str, Any]] = []
    links: list[dict[str, Any]] = []
    resource: dict[str, Any] = {}
    scope: str = ""


class Reading(Struct, kw_only=True, gc=False):
    """What a span's attributes say, in no convention's words. None is unknown, which is not zero."""

    kind: str = "span"
    input: Any = None
    output: Any = None
    model: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    session_id: str = ""
    # A live tracer sends a span when it starts and again when it ends. The highest update wins.
    update: int = 0
    finished: bool = True
