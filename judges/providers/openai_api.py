"""OpenAI's chat completions, which most local model servers also speak."""

from itertools import chain
from typing import Any

import openai
from openai.types.chat import ChatCompletion

from datasets.traces.prices import Usage
from judges.providers import calls
from judges.providers.calls import Question, Reply, ToolCall
from judgeval_site import jsontext

OUT_OF_QUOTA = ("insufficient_quota", "billing_not_active")


class Client:
    def __init__(self, base_url: str, key: str, timeout: float) -> None:
        self.key, self.timeout = key, timeout
        self.sdk = openai.AsyncOpenAI(
            api_key=key,
            base_url=base_url,
            max_retries=0,
            timeout=openai.Timeout(timeout, connect=calls.CONNECT_SECONDS),
            http_client=openai.DefaultAioHttpClient(),
        )
        self.completions = self.sdk.chat.completions

    async def ask(self, question: Question) -> Reply:
        effort: Any = question.effort or openai.omit
        try:
            completion = await self.completions.create(
                model=question.model,
                max_completion_tokens=calls.MAX_OUTPUT_TOKENS,
                messages=[
                    {"role": "system", "content": question.instructions},
                    {"role": "user", "content": question.prompt},
                    *chain.from_iterable(question.turns),
                ],
                response_format={
                    "type": "json_schema",
                    "json_schema": {"name": "verdict", "strict": True, "schema": question.schema},
                },
                reasoning_effort=effort,
                **_tool_options(question),
            )
        except openai.APIStatusError as error:
            text = str(error.body.get("message", error.body) if isinstance(error.body, dict) else error.message)
            spent = error.code in OUT_OF_QUOTA
            raise calls.failure_for(error.response, text, key=self.key, out_of_quota=spent) from None
        except openai.APITimeoutError:
            raise calls.timed_out(self.timeout) from None
        except openai.APIConnectionError as error:
            raise calls.Unreachable(error) from None
        except ValueError:
            raise calls.not_a_reply("") from None
        if not isinstance(completion, ChatCompletion) or not completion.choices:
            raise calls.not_a_reply(completion)
        return _reply(completion)

    def turn(self, reply: Reply, results: list[str]) -> list[Any]:
        pairs = zip(reply.tool_calls, results, strict=True)
        answers = ({"role": "tool", "tool_call_id": call.id, "content": result} for call, result in pairs)
        return [reply.message.model_dump(include={"role", "content", "tool_calls"}), *answers]

    async def close(self) -> None:
        await self.sdk.close()


def _tool_options(question: Question) -> dict[str, Any]:
    functions = (
        {"name": t["name"], "description": t["description"], "parameters": t["schema"]} for t in question.tools
    )
    tools = [{"type": "function", "function": each} for each in functions]
    return {"tools": tools, "tool_choice": "none" if question.must_answer else "auto"} if tools else {}


def _reply(completion: ChatCompletion) -> Reply:
    choice = completion.choices[0]
    reply = Reply(choice.message.content or choice.message.refusal or "", None)
    if used := completion.usage:
        details = used.prompt_tokens_details
        read, written = (details.cached_tokens or 0, details.cache_write_tokens or 0) if details else (0, 0)
        reply.usage = Usage(used.prompt_tokens or 0, used.completion_tokens or 0, read, written)
    refused = bool(choice.message.refusal) or choice.finish_reason == "content_filter"
    uses = [each for each in choice.message.tool_calls or [] if each.type == "function"]
    if uses and not refused and choice.finish_reason in ("tool_calls", "stop"):
        reply.tool_calls = [ToolCall(u.id, u.function.name, jsontext.parse_if_json(u.function.arguments)) for u in uses]
        reply.message = choice.message
    elif refused or choice.finish_reason != "stop":
        stop = choice.finish_reason
        reply.failure = calls.stopped_early(stop, refused=refused, out_of_tokens=stop == "length")
    return reply
