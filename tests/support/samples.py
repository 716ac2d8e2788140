"""Small inputs that many tests share."""

import json
from pathlib import Path

import pytest

REFERENCE_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
needs_reference_data = pytest.mark.skipif(not REFERENCE_DATA.is_dir(), reason="the public reference data is absent")

ASKS_A_MODEL = {"prompt": "Is this right? {{answer}}"}
SAYS_YES = {"rule": {"type": "equals", "text": "{{answer}}", "expected": "yes"}}
OUTPUT_IS_YES = {"rule": {"type": "equals", "expected": "yes"}}
START_NS = 1_700_000_000 * 10**9


def answers(*texts):
    return [{"_id": str(number), "answer": text} for number, text in enumerate(texts, 1)]


def numbered_answers(count):
    return answers(*(f"answer {number}" for number in range(1, count + 1)))


def trace_id(number):
    return f"{number:032x}"


def otlp_value(value):
    key = {str: "stringValue", bool: "boolValue", int: "intValue", float: "doubleValue"}[type(value)]
    return {key: value}


def span(trace=1, number=1, parent=None, name="agent", start=0, end=1, error=None, attributes=(), **judgment):
    """A span in OTLP JSON. Times are seconds, and other keywords become `judgment.*` attributes."""
    pairs = {**{f"judgment.{key}": value for key, value in judgment.items()}, **dict(attributes)}
    return {
        "traceId": trace_id(trace),
        "spanId": f"{number:016x}",
        "parentSpanId": f"{parent:016x}" if parent else "",
        "name": name,
        "startTimeUnixNano": str(START_NS + int(start * 10**9)),
        "endTimeUnixNano": str(START_NS + int(end * 10**9)),
        "status": {"code": 2, "message": error} if error else {},
        "attributes": [{"key": key, "value": otlp_value(value)} for key, value in pairs.items()],
    }


def recorded(column, **scale):
    """A judge that reads its verdict from a column."""
    return {"rule": {"type": "value", "text": f"{{{{{column}}}}}"}, **scale}


def reference_rows(name):
    return [json.loads(line) for line in (REFERENCE_DATA / name).read_bytes().splitlines()]
