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


class Cause(StrEnum):
    FIELD_MISSING = "field missing"
    TRACE_MISSING = "trace missing"
    BAD_VERDICT = "unreadable verdict"
    MODEL_REFUSED = "model refused"
    REPLY_CUT_OFF = "reply cut off"
    REQUEST_REJECTED = "request rejected"
    PROVIDER_FAILED = "provider failed"
    TIMED_OUT = "timed out"
    INTERNAL = "internal error"


class NoVerdict(Exception):
    """The judge could not decide. This is never a No, a zero or a pass."""

    def __init__(self, cause: Cause, message: str) -> None:
        super().__init__(message)
        self.cause = cause
