from typing import Any

import anthropic

from datasets.traces.prices import Usage
from judges.providers import calls
from judges.providers.calls import Question, Reply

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
                system=question.instructions,
                messages=[{"role": "user", "content": question.prompt}],
                output_config=output_config,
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

    async def close(self) -> None:
        await self.sdk.close()


def _reply(message: anthropic.types.Message) -> Reply:
    reply = Reply("".join(block.text for block in message.content if block.type == "text"), None)
    if used := message.usage:
        read, written = used.cache_read_input_tokens or 0, used.cache_creation_input_tokens or 0
        reply.usage = Usage((used.input_tokens or 0) + read + written, used.output_tokens or 0, read, written)
    if (stop := message.stop_reason) != "end_turn":
        reply.failure = calls.stopped_early(stop, refused=stop == "refusal", out_of_tokens=stop in OUT_OF_TOKENS)
    return reply
