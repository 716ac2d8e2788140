"""Decodes OTLP export requests, in protobuf or JSON."""

import base64
import math
from collections.abc import Callable, Iterator
from typing import Any

import msgspec
from google.protobuf.message import DecodeError
from msgspec import Struct, field
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from datasets.traces.spans import SpanData
from judgeval_site import jsontext
from judgeval_site.errors import Malformed

STATUS_ERROR = (2, "STATUS_CODE_ERROR")


def from_protobuf(body: bytes) -> list[SpanData]:
    try:
        return list(_spans(ExportTraceServiceRequest.FromString(body), _protobuf_value, _protobuf_id))
    except DecodeError as error:
        raise Malformed(f"The body is not an OTLP protobuf request: {error}.") from None


def from_json(body: bytes) -> list[SpanData]:
    return from_document(jsontext.parse(body))


def from_document(document: Any) -> list[SpanData]:
    try:
        request = msgspec.convert(document, _Request, strict=False)
    except msgspec.ValidationError as error:
        raise Malformed(f"The body is not an OTLP JSON request: {error}.") from None
    return list(_spans(request, _json_value, _json_id))


def _spans(request: Any, value_of: Callable[[Any], Any], id_of: Callable[[Any, int], str]) -> Iterator[SpanData]:
    """Walks either encoding: the JSON structs below have the protobuf messages' attribute names."""

    def attributes(owner: Any) -> dict[str, Any]:
        return {pair.key: value_of(pair.value) for pair in owner.attributes}

    for resource_spans in request.resource_spans:
        resource = attributes(resource_spans.resource)
        for scope_spans in resource_spans.scope_spans:
            scope = scope_spans.scope.name
            for span in scope_spans.spans:
                status = span.status
                data = SpanData(
                    trace_id=id_of(span.trace_id, 16),
                    span_id=id_of(span.span_id, 8),
                    parent_id=id_of(span.parent_span_id, 8),
                    name=span.name,
                    start_ns=span.start_time_unix_nano,
                    end_ns=span.end_time_unix_nano,
                    failed=status.code in STATUS_ERROR,
                    status_message=status.message,
                    attributes=attributes(span),
                    events=[
                        {"name": event.name, "time_ns": event.time_unix_nano, "attributes": attributes(event)}
                        for event in span.events
                    ],
                    links=[
                        {
                            "trace_id": id_of(link.trace_id, 16),
                            "span_id": id_of(link.span_id, 8),
                            "attributes": attributes(link),
                        }
                        for link in span.links
                    ],
                    resource=resource,
                    scope=scope,
                )
                if not (data.trace_id and data.span_id):
                    raise Malformed(f"The span {data.name!r} has no trace id or no span id.")
                if not (0 <= data.start_ns < 2**63 and 0 <= data.end_ns < 2**63):
                    raise Malformed(f"The span {data.name!r} has a time that is not nanoseconds since 1970.")
                yield data


def _protobuf_id(raw: bytes, size: int) -> str:
    if raw and len(raw) != size:
        raise Malformed(f"The id {raw.hex()[:80]} is not {size} bytes long.")
    return raw.hex() if any(raw) else ""


def _json_id(text: str | None, size: int) -> str:
    if not text:
        return ""
    try:
        # OTLP asks for hex, but protobuf's own JSON encoder writes base64, and such files are common.
        raw = bytes.fromhex(text) if len(text) == 2 * size else base64.b64decode(text, validate=True)
    except ValueError:
        raise Malformed(f"The id {text[:80]!r} is not {2 * size} hexadecimal digits.") from None
    return _protobuf_id(raw, size)


def _number(value: float) -> float | str:
    return value if math.isfinite(value) else str(value)  # JSON has no NaN


def _protobuf_value(value: Any) -> Any:
    if text := value.string_value:
        return text
    match kind := value.WhichOneof("value"):
        case None:
            return None
        case "array_value":
            return [_protobuf_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return {pair.key: _protobuf_value(pair.value) for pair in value.kvlist_value.values}
        case "bytes_value":
            return base64.b64encode(value.bytes_value).decode()
        case "double_value":
            return _number(value.double_value)
    return getattr(value, kind)


def _json_value(value: "_Value") -> Any:
    if value.array_value:
        return [_json_value(item) for item in value.array_value.values]
    if value.kvlist_value:
        return {pair.key: _json_value(pair.value) for pair in value.kvlist_value.values}
    if value.double_value is not None:
        return _number(value.double_value)
    scalars = (value.string_value, value.int_value, value.bool_value, value.bytes_value)
    return next((scalar for scalar in scalars if scalar is not None), None)


class _Message(Struct, rename="camel"):
    pass


class _Value(_Message):
    string_value: str | None = None
    int_value: int | None = None
    bool_value: bool | None = None
    double_value: float | None = None
    bytes_value: str | None = None
    array_value: "_Array | None" = None
    kvlist_value: "_Pairs | None" = None


class _Pair(_Message):
    key: str = ""
    value: _Value = field(default_factory=_Value)


class _Array(_Message):
    values: list[_Value] = []


class _Pairs(_Message):
    values: list[_Pair] = []


class _Attributed(_Message):
    name: str = ""
    attributes: list[_Pair] = []


class _Event(_Attributed):
    time_unix_nano: int = 0


class _Link(_Attributed):
    trace_id: str = ""
    span_id: str = ""


class _Status(_Message):
    code: int | str = 0
    message: str = ""


class _Span(_Link):
    parent_span_id: str | None = None
    start_time_unix_nano: int = 0
    end_time_unix_nano: int = 0
    status: _Status = field(default_factory=_Status)
    events: list[_Event] = []
    links: list[_Link] = []


class _ScopeSpans(_Message):
    scope: _Attributed = field(default_factory=_Attributed)
    spans: list[_Span] = []


class _ResourceSpans(_Message):
    resource: _Attributed = field(default_factory=_Attributed)
    scope_spans: list[_ScopeSpans] = []


# Strict, so that some other JSON document is refused and not taken for an empty export.
class _Request(_Message, forbid_unknown_fields=True):
    resource_spans: list[_ResourceSpans] = []
