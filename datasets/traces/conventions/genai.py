"""OpenTelemetry's GenAI conventions, with the older forms that Traceloop and LangSmith still write."""

from typing import Any

from datasets.traces.spans import Reading, SpanData, amount, count, first, text, unflatten

PREFIXES = ("gen_ai.", "traceloop.")
CONTENT = (
    "gen_ai.input.",
    "gen_ai.output.messages",
    "gen_ai.prompt",
    "gen_ai.completion",
    "gen_ai.system_instructions",
    "gen_ai.usage.",
    "gen_ai.tool.",
    "gen_ai.response.id",
    "traceloop.entity.",
)
KINDS = {
    "chat": "llm",
    "text_completion": "llm",
    "generate_content": "llm",
    "embeddings": "embedding",
    "execute_tool": "tool",
    "invoke_agent": "agent",
    "create_agent": "agent",
    "invoke_workflow": "chain",
    "retrieval": "retriever",
    "workflow": "chain",
    "task": "chain",
}
DETAILS_EVENT = "gen_ai.client.inference.operation.details"


def read(span: SpanData) -> Reading:
    attributes = span.attributes
    for event in span.events:
        if event["name"] == DETAILS_EVENT:
            attributes = event["attributes"] | attributes
    operation = text(attributes, "gen_ai.operation.name", "traceloop.span.kind")
    model = text(attributes, "gen_ai.response.model", "gen_ai.request.model")
    return Reading(
        kind=KINDS.get(operation, operation or ("llm" if model else "")),
        name=text(attributes, "gen_ai.tool.name", "gen_ai.agent.name"),
        call_id=text(attributes, "gen_ai.tool.call.id"),
        input=first(attributes, "gen_ai.tool.call.arguments", "traceloop.entity.input", "gen_ai.prompt"),
        output=first(attributes, "gen_ai.tool.call.result", "traceloop.entity.output", "gen_ai.completion"),
        instructions=first(attributes, "gen_ai.system_instructions"),
        sent=first(attributes, "gen_ai.input.messages", "gen_ai.prompt") or _numbered(attributes, "prompt"),
        received=first(attributes, "gen_ai.output.messages", "gen_ai.completion")
        or _numbered(attributes, "completion"),
        model=model,
        provider=text(attributes, "gen_ai.provider.name", "gen_ai.system"),
        input_tokens=count(attributes, "gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"),
        output_tokens=count(attributes, "gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"),
        cache_read_tokens=count(attributes, "gen_ai.usage.cache_read.input_tokens"),
        cache_write_tokens=count(attributes, "gen_ai.usage.cache_creation.input_tokens"),
        cost=amount(attributes, "gen_ai.usage.cost"),
        session_id=text(attributes, "gen_ai.conversation.id"),
        tags=text(attributes, "langsmith.span.tags").split(","),
    )


def _numbered(attributes: dict[str, Any], side: str) -> list[dict[str, Any]] | None:
    if f"gen_ai.{side}.0.role" not in attributes and f"gen_ai.{side}.0.content" not in attributes:
        return None
    messages = unflatten(attributes, f"gen_ai.{side}.") or []
    return [message | {"tool_calls": unflatten(message, "tool_calls.")} for message in messages]
