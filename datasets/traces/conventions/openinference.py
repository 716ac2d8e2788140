from typing import Any

from datasets.traces.spans import Reading, SpanData, amount, count, text, unflatten

PREFIXES = ("openinference.", "llm.", "input.value", "output.value", "session.id", "tag.tags")
CONTENT = (
    "input.",
    "output.",
    "llm.input_messages.",
    "llm.output_messages.",
    "llm.token_count.",
    "llm.cost.",
    "llm.tools.",
    "llm.prompt_template.",
    "llm.invocation_parameters",
    "retrieval.documents.",
    "embedding.embeddings.",
    "openinference.span.kind",
)


def read(span: SpanData) -> Reading:
    attributes = span.attributes
    kind = str(attributes.get("openinference.span.kind", "")).lower()
    reading = Reading(
        kind="chain" if kind in ("unknown", "prompt") else kind,
        input=attributes.get("input.value"),
        output=attributes.get("output.value"),
        session_id=str(attributes.get("session.id", "")),
        tags=attributes.get("tag.tags"),
    )
    if kind in ("tool", "agent"):
        reading.name = text(attributes, "tool.name", "agent.name")
    if kind != "tool" and not attributes.keys().isdisjoint(MODEL_KEYS):
        _read_model_call(attributes, reading)
    elif kind == "llm":
        reading.sent, reading.received = reading.input, reading.output
    return reading


MODEL_KEYS = (
    "llm.model_name",
    "embedding.model_name",
    "llm.token_count.prompt",
    "llm.token_count.completion",
    "llm.cost.total",
    "llm.input_messages.0.message.role",
    "llm.output_messages.0.message.role",
)


def _read_model_call(attributes: dict[str, Any], reading: Reading) -> None:
    is_chat = reading.kind == "llm"
    reading.sent = _messages(attributes, "llm.input_messages.") or (reading.input if is_chat else None)
    reading.received = _messages(attributes, "llm.output_messages.") or (reading.output if is_chat else None)
    reading.model = text(attributes, "llm.model_name", "embedding.model_name")
    reading.provider = text(attributes, "llm.provider", "llm.system")
    reading.input_tokens = count(attributes, "llm.token_count.prompt")
    reading.output_tokens = count(attributes, "llm.token_count.completion")
    reading.cache_read_tokens = count(attributes, "llm.token_count.prompt_details.cache_read")
    reading.cache_write_tokens = count(attributes, "llm.token_count.prompt_details.cache_write")
    reading.cost = amount(attributes, "llm.cost.total")


def _messages(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    return [
        {
            "role": message.get("message.role"),
            "name": message.get("message.name"),
            "tool_call_id": message.get("message.tool_call_id"),
            "content": message.get("message.content")
            or [
                {"type": part.get("message_content.type"), "text": part.get("message_content.text")}
                for part in unflatten(message, "message.contents.") or []
            ],
            "tool_calls": [
                {key: call.get(f"tool_call.function.{key}") for key in ("name", "arguments")}
                | {"id": call.get("tool_call.id")}
                for call in unflatten(message, "message.tool_calls.") or []
            ],
        }
        for message in unflatten(attributes, prefix) or []
    ]
