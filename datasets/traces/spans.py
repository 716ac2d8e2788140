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

    kind: str = ""  # llm, tool, agent, retriever, chain, or whatever else the tracer calls it
    name: str = ""  # of the tool or agent
    call_id: str = ""
    input: Any = None
    output: Any = None
    # Chat messages to and from a model, in any shape that `datasets.traces.messages` reads.
    instructions: Any = None
    sent: Any = None
    received: Any = None
    model: str = ""
    provider: str = ""
    cache_read_tokens: int | None = None
    cache_write_tokens: int | None = None
    tags: Any = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    session_id: str = ""
    # A live tracer sends a span when it starts and again when it ends. The highest update wins.
    update: int = 0
    unfinished: bool = False


def first(attributes: dict[str, Any], *keys: str) -> Any:
    for key in keys:
        if (value := attributes.get(key)) is not None:
            return value
    return None


def text(attributes: dict[str, Any], *keys: str) -> str:
    return str(first(attributes, *keys) or "")


def count(attributes: dict[str, Any], *keys: str) -> int | None:
    value = first(attributes, *keys)
    if type(value) is str and value.isdecimal() and len(value) < 10:
        return int(value)
    return int(value) if type(value) in (int, float) and 0 <= value < 2**31 else None


def amount(attributes: dict[str, Any], *keys: str) -> float | None:
    value = first(attributes, *keys)
    return float(value) if type(value) in (int, float) and 0 <= value < 2**63 else None


def unflatten(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]] | None:
    """The list that attributes such as `prefix.0.role` spell. Each item keeps the rest of its keys."""
    items: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        if key.startswith(prefix):
            index, _, rest = key[len(prefix) :].partition(".")
            if index.isdecimal() and len(index) < 10:
                items.setdefault(int(index), {})[rest] = value
    return [items[index] for index in sorted(items)] or None
