"""What a judge is given, and the two things that it can end with: a verdict or a failure."""

from enum import StrEnum
from typing import Any

from msgspec import Struct

from datasets.traces.transcripts import Transcript

Value = bool | int | float | str


class Subject(Struct):
    fields: dict[str, Any]
    trace: Transcript | None = None


class Verdict(Struct):
    value: Value | None  # None is "not applicable"
    reason: str
    citations: list[str] = []  # ids of spans


class Cause(StrEnum):
    FIELD_MISSING = "field missing"
    TRACE_MISSING = "trace missing"
    BAD_VERDICT = "unreadable verdict"
    MODEL_REFUSED = "model refused"
    REPLY_CUT_OFF = "reply cut off"
    REQUEST_REJECTED = "request rejected"
    PROVIDER_FAILED = "provider failed"
    TIMED_OUT = "timed out"
    TOO_LONG = "too long"
    JUDGE_CRASHED = "judge crashed"
    NOT_REPORTED = "not reported"
    INTERNAL = "internal error"


class NoVerdict(Exception):
    """The judge could not decide. This is never a No, a zero or a pass."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause


def trace_of(subject: Subject, purpose: str) -> Transcript:
    if subject.trace is None:
        advice = "Run an agent, or give the dataset a trace column."
        raise NoVerdict(Cause.TRACE_MISSING, f"There is no trace to read {purpose} from. {advice}")
    return subject.trace


def focused(subject: Subject, name: str) -> Subject:
    if not name:
        return subject
    part = trace_of(subject, f"the step {name!r}").focused_on(name)
    if part is None:
        raise NoVerdict(Cause.FIELD_MISSING, f"The trace has no step named {name!r}.")
    return Subject(subject.fields, part)
