"""The Vercel AI SDK's `ai.*` attributes."""

from datasets.traces.spans import Reading, SpanData, count, first, text
from judgeval_site import jsontext

PREFIXES = ("ai.",)
CONTENT = ("ai.prompt", "ai.response.", "ai.usage.", "ai.toolCall.", "ai.value", "ai.embedding", "ai.request.headers.")


def read(span: SpanData) -> Reading:
    attributes = span.attributes
    operation = text(attributes, "ai.operationId") or span.name
    answer = first(attributes, "ai.response.text", "ai.response.object")
    calls = jsontext.parse_if_json(attributes.get("ai.response.toolCalls"))
    return Reading(
        kind="tool" if operation == "ai.toolCall" else "embedding" if "embed" in operation else "llm",
        name=text(attributes, "ai.toolCall.name"),
        call_id=text(attributes, "ai.toolCall.id"),
        input=first(attributes, "ai.toolCall.args", "ai.toolCall.input"),
        output=first(attributes, "ai.toolCall.result", "ai.toolCall.output"),
        sent=first(attributes, "ai.prompt.messages", "ai.prompt"),
        received=[{"role": "assistant", "content": answer, "tool_calls": calls}] if answer or calls else None,
        model=text(attributes, "ai.response.model", "ai.model.id"),
        provider=text(attributes, "ai.model.provider"),
        input_tokens=count(attributes, "ai.usage.inputTokens", "ai.usage.promptTokens", "ai.usage.tokens"),
        output_tokens=count(attributes, "ai.usage.outputTokens", "ai.usage.completionTokens"),
        cache_read_tokens=count(attributes, "ai.usage.inputTokenDetails.cacheReadTokens", "ai.usage.cachedInputTokens"),
        session_id=text(attributes, "ai.telemetry.metadata.sessionId"),
    )
