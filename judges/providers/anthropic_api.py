from itertools import chain
from typing import Any

import anthropic

from datasets.traces.prices import Usage
from judges.providers import calls
from judges.providers.calls import Question, Reply, ToolCall

# In characters. No model caches a prefix much shorter than this.
SHORTEST_CACHED = 2000
OUT_OF_TOKENS = ("max_tokens", "model_context_window_exceeded")


class Client:
    def __init__(self, base_url: str, key: str, timeout: float) -> None:
        self.key, self.timeout = key, timeout
        # The SDK's own retries would sleep past a lease, and know nothing of the other workers.
        self.sdk = anthropic.AsyncAnthropic(
            api_key=key,
            base_url=base_url,
            max_retries=0,
            timeout=anthropic.Timeout(timeout, connect=calls.CONNECT_SECONDS),
            http_client=anthropic.DefaultAioHttpClient(),
            open_telemetry=False,
        )
        self.messages = self.sdk.messages

    async def ask(self, question: Question) -> Reply:
        output_config: Any = {"format": {"type": "json_schema", "schema": question.schema}}
        if question.effort:
            output_config["effort"] = question.effort
        try:
            message = await self.messages.create(
                model=question.model,
                max_tokens=calls.MAX_OUTPUT_TOKENS,
                system=_system(question),
                messages=[{"role": "user", "content": _content(question)}, *chain.from_iterable(question.turns)],
                output_config=output_config,
                **_tool_options(question),
            )
        except anthropic.APIStatusError as error:
            text = str(error.api_message or error.message)
            spent = error.error_code == "enforced_spend_limit_reached" or "credit balance is too low" in text
            raise calls.failure_for(error.response, text, key=self.key, out_of_quota=spent) from None
        except anthropic.APITimeoutError:
            raise calls.timed_out(self.timeout) from None
        except anthropic.APIConnectionError as error:
            raise calls.Unreachable(error) from None
        except ValueError:
            raise calls.not_a_reply("") from None
        if not isinstance(message, anthropic.types.Message) or not isinstance(message.content, list):
            raise calls.not_a_reply(message)
        return _reply(message)

    def turn(self, reply: Reply, results: list[str]) -> list[Any]:
        pairs = zip(reply.tool_calls, results, strict=True)
        answers = [{"type": "tool_result", "tool_use_id": call.id, "content": result} for call, result in pairs]
        # Whole, because thinking blocks must go back as they came.
        return [{"role": "assistant", "content": reply.message.content}, {"role": "user", "content": answers}]

    async def close(self) -> None:
        await self.sdk.close()


def _cached(text: str) -> dict[str, Any]:
    return {"type": "text", "text": text, "cache_control": {"type": "ephemeral"}}


def _system(question: Question) -> Any:
    return [_cached(question.instructions)] if len(question.instructions) >= SHORTEST_CACHED else question.instructions


def _content(question: Question) -> Any:
    """Marks the rubric for the cache. The top-level option would mark the last block, which differs for each row."""
    rubric, rest = question.prompt[: question.fixed_length], question.prompt[question.fixed_length :]
    if len(question.instructions) + len(rubric) < SHORTEST_CACHED or not (rubric.strip() and rest.strip()):
        return question.prompt
    return [_cached(rubric), {"type": "text", "text": rest}]


def _tool_options(question: Question) -> dict[str, Any]:
    if not question.tools:
        return {}
    tools = [{"name": t["name"], "description": t["description"], "input_schema": t["schema"]} for t in question.tools]
    # Here the last block is worth caching, since the next turn sends it again.
    choice = {"type": "none" if question.must_answer else "auto"}
    return {"tools": tools, "tool_choice": choice, "cache_control": {"type": "ephemeral"}}


def _reply(message: anthropic.types.Message) -> Reply:
    reply = Reply("".join(block.text for block in message.content if block.type == "text"), None)
    if used := message.usage:
        read, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
        reply.usage = Usage((used.input_tokens or 0) + read + written, used.output_tokens or 0, read, written)
    uses = [block for block in message.content if block.type == "tool_use"]
    if (stop := message.stop_reason) == "tool_use" and uses:
        reply.tool_calls, reply.message = [ToolCall(each.id, each.name, each.input) for each in uses], message
    elif stop != "end_turn":
        reply.failure = calls.stopped_early(stop, refused=stop == "refusal", out_of_tokens=stop in OUT_OF_TOKENS)
    return reply
