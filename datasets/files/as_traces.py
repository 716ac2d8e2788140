"""A file as traces: OTLP exports, chat transcripts, or any table whose columns are mapped."""

import hashlib
import re
import time
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

from dateutil import parser as dates
from msgspec import Struct

from datasets.examples import BadExamples, Problem
from datasets.files.columns import Survey, convert
from datasets.files.tables import Table, Unreadable
from datasets.traces import otlp
from datasets.traces.intake import store_spans
from datasets.traces.spans import SpanData
from judgeval_site import bulk, jsontext, limits
from judgeval_site.errors import Refusal
from judgeval_site.projects.models import Project

SPANS_PER_BATCH = 500
USUAL_NAMES = {
    "messages": ("messages", "conversation"),
    "input": ("input", "question", "prompt", "query"),
    "output": ("output", "answer", "response", "completion"),
    "time": ("time", "timestamp", "created_at", "date"),
    "session": ("session_id", "session", "conversation_id"),
}


class Mapping(Struct, forbid_unknown_fields=True):
    """The column for each part of a trace. The other columns become attributes, unless some are named."""

    messages: str = ""
    input: str = ""
    output: str = ""
    time: str = ""
    session: str = ""
    attributes: list[str] | None = None
    day_first: bool | None = None


def is_otlp(found: Survey) -> bool:
    return [column.name for column in found.columns] == ["resourceSpans"]


def usual_mapping(found: Survey) -> dict[str, Any]:
    names = {column.name.casefold(): column.name for column in found.columns}
    guesses = {part: next((names[each] for each in usual if each in names), "") for part, usual in USUAL_NAMES.items()}
    return guesses | ({"input": "", "output": ""} if guesses["messages"] else {})


def import_traces(
    project: Project,
    table: Table,
    found: Survey,
    mapping: Mapping,
    name: str,
    watch: Callable[[Iterable], Iterable] = iter,
) -> int:
    """Checks every row before it stores any. A row gives the same trace id each time, so none is ever doubled."""
    reader = _Reader(found, mapping, name)
    problems: list[Problem] = []
    trace_ids: set[str] = set()
    for number, row in table:
        try:
            trace_ids.update(span.trace_id for span in reader.spans(number, row))
        except Refusal as refusal:
            problems.append(Problem(number, "", str(refusal).rstrip("."), "Row"))
            if len(problems) == limits.REPORTED_PROBLEMS:
                break
    if problems:
        raise BadExamples(problems)
    spans = (span for number, row in watch(table) for span in reader.spans(number, row))
    for batch in bulk.chunks(spans, SPANS_PER_BATCH):
        store_spans(project, batch)
    return len(trace_ids)


class _Reader:
    def __init__(self, found: Survey, mapping: Mapping, name: str) -> None:
        self.is_otlp, self.mapping, self.name, self.now = is_otlp(found), mapping, name, time.time_ns()
        self.kinds = {each.name: each.kind if found.is_textual else "" for each in found.columns}
        mapped = [getattr(mapping, part) for part in USUAL_NAMES]
        if unknown := [each for each in mapped + (mapping.attributes or []) if each and each not in self.kinds]:
            raise Refusal(f"The file has no column {unknown[0]!r}. Its columns are: {', '.join(self.kinds)}.")
        if not (self.is_otlp or mapping.messages or mapping.input or mapping.output):
            raise Refusal(f"Name the column of messages, or of inputs and outputs, among: {', '.join(self.kinds)}.")
        rest = [each for each in self.kinds if each not in mapped]
        self.attributes = rest if mapping.attributes is None else mapping.attributes

    def spans(self, number: int, row: dict[str, Any]) -> Iterator[SpanData]:
        if isinstance(row, Unreadable):
            raise Refusal(row.reason)
        if self.is_otlp:
            yield from otlp.from_document(row)
            return
        mapping, digest = self.mapping, hashlib.sha256(jsontext.canonical([number, row])).hexdigest()
        said = {
            name: convert(row[name], self.kinds[name]) if self.kinds[name] else row.get(name)
            for name in self.attributes
        }
        if mapping.messages:
            said |= _chat_attributes(jsontext.parse_if_json(row.get(mapping.messages)))
        parts = {"judgment.input": mapping.input, "judgment.output": mapping.output, "session.id": mapping.session}
        said |= {key: row.get(column) for key, column in parts.items() if column}
        given_time = row.get(mapping.time) if mapping.time else None
        start = self.now + number * 1000 if given_time in (None, "") else _nanoseconds(given_time, mapping.day_first)
        attributes = {key: value for key, value in said.items() if value is not None}
        yield SpanData(
            trace_id=digest[:32],
            span_id=digest[32:48],
            name=self.name,
            start_ns=start,
            end_ns=start,
            attributes=attributes,
        )


def _chat_attributes(messages: Any) -> dict[str, Any]:
    if not messages or not isinstance(messages, list) or not all(isinstance(m, dict) and "role" in m for m in messages):
        raise Refusal("the messages are not a list of objects that each have a role")
    opening = next((place + 1 for place, each in enumerate(messages) if each["role"] in ("user", "human")), 0)
    return {"gen_ai.input.messages": messages[:opening] or None, "gen_ai.output.messages": messages[opening:] or None}


def _nanoseconds(value: Any, day_first: bool | None) -> int:
    text = jsontext.as_text(value).strip()
    if re.fullmatch(r"[1-8][0-9]{9}([0-9]{3}){0,3}(\.[0-9]+)?", text):  # seconds to nanoseconds since 1970
        whole, _, fraction = text.partition(".")
        return int((whole + fraction).ljust(19, "0")[:19])
    starts_with_year = bool(re.match(r"[0-9]{4}", text))
    orders = [False] if starts_with_year else [False, True] if day_first is None else [day_first]
    try:
        # Two different defaults show up a date that leaves out its year or day.
        defaults = (datetime(2000, 1, 1), datetime(2004, 3, 3))
        readings = {
            dates.parse(text, default=default, dayfirst=order, tzinfos=_offset)
            for order in orders
            for default in defaults
        }
    except (ValueError, OverflowError):
        raise Refusal(f"{text[:60]!r} is not a date or a time") from None
    if len(readings) > 1:
        raise Refusal(f"{text!r} could be several dates. Write it like 2026-03-04, or say whether the day comes first")
    moment = readings.pop()
    if not 1970 < moment.year < 2262:
        raise Refusal(f"{text!r} is not between 1971 and 2261")
    return round(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp() * 10**6) * 1000


def _offset(zone: str | None, seconds: int | None) -> int | None:
    if zone and seconds is None:
        raise ValueError  # an abbreviation such as CST names several zones
    return seconds
