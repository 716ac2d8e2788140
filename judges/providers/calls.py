"""A call to a model, and the ways in which it fails, in no provider's words."""

import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, Protocol

from msgspec import Struct

from datasets.traces.prices import Usage
from judges.verdicts import Cause, NoVerdict

# Room for thinking, which counts toward it, yet under the size at which the Anthropic SDK insists on streaming.
MAX_OUTPUT_TOKENS = 16_000
CONNECT_SECONDS = 10
MESSAGE_LENGTH = 1000
SHORTEST_SECRET = 8


class Question(Struct):
    model: str
    effort: str
    instructions: str
    prompt: str
    schema: dict[str, Any]
    fixed_length: int = 0  # how much of the prompt is the same for every row
    tools: list[dict[str, Any]] = []
    turns: list[list[Any]] = []  # each from `Client.turn`
    must_answer: bool = False


class ToolCall(Struct):
    id: str
    name: str
    arguments: Any


class Reply(Struct):
    text: str
    usage: Usage | None
    # Set when the model stopped for any reason but having finished. Its text is then no verdict.
    failure: NoVerdict | None = None
    tool_calls: list[ToolCall] = []
    message: Any = None  # in the provider's own form


class Client(Protocol):
    async def ask(self, question: Question) -> Reply: ...

    def turn(self, reply: Reply, results: list[str]) -> list[Any]:
        """The messages that repeat a reply's tool calls and answer them."""

    async def close(self) -> None: ...


class Halt(Exception):
    """No call can succeed until a person acts: a bad key, an unknown model, spent quota."""


class Throttled(Exception):
    def __init__(self, message: str, retry_after: float | None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class Transient(NoVerdict):
    """Worth trying again."""

    def __init__(self, cause: Cause, message: str, retry_after: float | None = None) -> None:
        super().__init__(cause, message)
        self.retry_after = retry_after


class Unreachable(Transient):
    def __init__(self, error: Exception) -> None:
        cause = error.__cause__ or error
        super().__init__(Cause.PROVIDER_FAILED, f"The connection failed: {cause or type(cause).__name__}")


def timed_out(seconds: float) -> Transient:
    return Transient(Cause.TIMED_OUT, f"The model gave no reply within {seconds:g} s.")


def not_a_reply(body: object) -> Transient:
    shown = f": {str(body)[:MESSAGE_LENGTH]}" if body else "."
    return Transient(Cause.PROVIDER_FAILED, f"The server's answer is not a model's reply{shown}")


def stopped_early(reason: str | None, *, refused: bool, out_of_tokens: bool) -> NoVerdict:
    if refused:
        return NoVerdict(Cause.MODEL_REFUSED, "The model refused to judge this.")
    if out_of_tokens:
        return NoVerdict(Cause.REPLY_CUT_OFF, "The model ran out of tokens before it finished its verdict.")
    return NoVerdict(Cause.BAD_VERDICT, f"The model stopped without a verdict ({reason}).")


def failure_for(response: Any, message: str, *, key: str, out_of_quota: bool) -> Exception:
    """Retries what both providers' SDKs would retry: 408, 409, 429 and 5xx, unless a header says otherwise."""
    status, headers = response.status_code, response.headers
    # Some servers quote the key that they refuse, and this message is stored and shown.
    message = message.replace(key, "(the key)") if len(key) >= SHORTEST_SECRET else message
    message = f"HTTP {status}: {message[:MESSAGE_LENGTH]}"
    if out_of_quota or status in (401, 402, 403, 404):
        return Halt(message)
    advice = headers.get("x-should-retry")
    if status in (429, 529):
        return Halt(message) if advice == "false" else Throttled(message, _retry_after(headers))
    if advice == "true" or (advice != "false" and (status in (408, 409) or status >= 500)):
        return Transient(Cause.PROVIDER_FAILED, message, _retry_after(headers))
    return NoVerdict(Cause.PROVIDER_FAILED if status >= 500 else Cause.REQUEST_REJECTED, message)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return None
