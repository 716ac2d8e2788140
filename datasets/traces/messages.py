"""Chat messages as steps, from the shapes of OpenAI, Anthropic, Gemini, LangChain, Vercel and OpenTelemetry."""

from collections.abc import Iterator
from typing import Any

from msgspec import Struct

from datasets.traces.spans import Reading, first, text
from judgeval_site import jsontext

ROLES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system", "function": "tool"}
CALLS = ("tool_call", "tool-call", "tool_use", "function_call")
RESULTS = ("tool_call_response", "tool-result", "tool_result", "function_call_output")
THOUGHTS = ("reasoning", "thinking")
TEXTS = ("text", "input_text", "output_text", "refusal", "summary_text", None)
MEDIA = ("image", "image_url", "input_image", "audio", "input_audio", "file", "input_file", "document", "blob", "uri")
# Where a whole request or response holds its messages.
ENVELOPES = ("messages", "contents", "choices", "message", "output", "input", "prompt")
ID_KEYS = ("tool_call_id", "toolCallId", "tool_use_id", "call_id", "id")


class Step(Struct):
    role: str  # system, user, assistant, reasoning, tool_call, tool_result, call, result, input, output or error
    text: str
    name: str = ""
    span_id: str = ""
    call_id: str = ""


def steps_sent(reading: Reading) -> list[Step]:
    return [*steps_of(reading.instructions, "system"), *steps_of(reading.sent, "user")]


def steps_received(reading: Reading) -> list[Step]:
    return list(steps_of(reading.received, "assistant"))


def steps_of(value: Any, role: str) -> Iterator[Step]:
    """`role` is for what names none. Whatever has no known shape is shown as it is."""
    parsed = jsontext.parse_if_json(value)
    if isinstance(parsed, list) and all(isinstance(each, dict | list) for each in parsed):
        for each in parsed:
            yield from steps_of(each, role)
    elif isinstance(parsed, dict) and _is_message(parsed):
        yield from _message(parsed, role)
    elif isinstance(parsed, dict) and parsed.get("type") in (*CALLS, *RESULTS, *THOUGHTS, "text"):
        yield from _content([parsed], role)
    elif isinstance(parsed, dict) and (inner := _opened(parsed, role)) is not None:
        if role == "user":
            yield from steps_of(first(parsed, "system", "instructions"), "system")
        yield from steps_of(inner, role)
    elif value not in (None, ""):
        yield Step(role, jsontext.as_text(value))


def _is_message(value: dict[str, Any]) -> bool:
    has_body = not value.keys().isdisjoint(("content", "parts", "tool_calls", "function_call"))
    return has_body and (
        "role" in value or "tool_calls" in value or value.get("type") in ("human", "ai", "system", "tool")
    )


def _opened(envelope: dict[str, Any], role: str) -> Any:
    # An answer such as {"message": "Sent", "to": "…"} is no envelope, and must be shown whole.
    is_request = role == "user" and ("model" in envelope or envelope.keys() <= {"system", "prompt"})
    for key in ENVELOPES:
        inner = envelope.get(key)
        sample = inner[0] if isinstance(inner, list) and inner else inner
        holds_messages = isinstance(sample, dict) and not sample.keys().isdisjoint(("role", "message", "type"))
        if holds_messages or (is_request and isinstance(inner, str)):
            return inner
    return None


def _message(message: dict[str, Any], default_role: str) -> Iterator[Step]:
    role = text(message, "role", "type").lower() or default_role
    role, content = ROLES.get(role, role), first(message, "parts", "content", "refusal")
    has_results = isinstance(content, list) and any(isinstance(p, dict) and p.get("type") in RESULTS for p in content)
    if role == "tool" and not has_results:
        yield Step("tool_result", _joined(content), text(message, "name"), call_id=text(message, *ID_KEYS))
        return
    if thought := text(message, "reasoning_content"):
        yield Step("reasoning", thought)
    yield from _content(content, role)
    calls = message.get("tool_calls") or [message.get("function_call")]
    yield from (_call(call) for call in (calls if isinstance(calls, list) else []) if isinstance(call, dict))


def _content(content: Any, role: str) -> Iterator[Step]:
    for part in content if isinstance(content, list) else [content]:
        kind = part.get("type") if isinstance(part, dict) else "plain"
        if kind in CALLS:
            yield _call(part)
        elif kind in RESULTS:
            result = _joined(first(part, "response", "result", "output", "content"))
            yield Step("tool_result", result, text(part, "toolName", "name"), call_id=text(part, *ID_KEYS))
        elif kind in THOUGHTS:
            if thought := _joined(first(part, "thinking", "text", "content", "summary")):
                yield Step("reasoning", thought)
        elif kind in MEDIA:
            yield Step(role, f"[{kind}, not shown]")
        elif kind in TEXTS and isinstance(said := first(part, "text", "content", "refusal"), str):
            yield Step(role, said)
        elif part not in (None, ""):
            yield Step(role, jsontext.as_text(part))


def _call(call: dict[str, Any]) -> Step:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    arguments = first(function, "arguments", "args", "input")
    shown = "" if arguments is None else jsontext.as_text(arguments)
    return Step("tool_call", shown, text(function, "name", "toolName"), call_id=text(call, *ID_KEYS))


def _joined(content: Any) -> str:
    if isinstance(content, list) and all(isinstance(each, dict) and each.get("type") in TEXTS[:-1] for each in content):
        return "\n".join(text(each, "text", "content") for each in content)
    return "" if content is None else jsontext.as_text(content)
