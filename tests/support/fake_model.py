"""A scripted model on loopback, speaking both the Anthropic and the OpenAI protocol."""

import asyncio
import json
import threading
import time
from dataclasses import dataclass, field

from aiohttp import web


@dataclass
class Answer:
    text: str = ""
    status: int = 200
    stop: str = "done"  # or "cut off", or "refused"
    headers: dict = field(default_factory=dict)
    error: dict = field(default_factory=dict)
    delay: float = 0
    tool: tuple = ()  # a name and arguments


def verdict(value, reason="Because.", **options):
    return Answer(json.dumps({"reason": reason, "value": value}), **options)


@dataclass
class Call:
    protocol: str
    body: dict
    headers: dict
    number: int
    at: float

    @property
    def prompt(self):
        """The last message."""
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else "".join(each.get("text") or each["content"] for each in content)


def anthropic_message(call, answer):
    if answer.tool:
        use = {"type": "tool_use", "id": f"use_{call.number}", "name": answer.tool[0], "input": answer.tool[1]}
        return anthropic_message(call, Answer()) | {"content": [use], "stop_reason": "tool_use"}
    return {
        "id": "msg_fake",
        "type": "message",
        "role": "assistant",
        "model": call.body["model"],
        "content": [{"type": "thinking", "thinking": "Hmm.", "signature": ""}, {"type": "text", "text": answer.text}],
        "stop_reason": {"done": "end_turn", "cut off": "max_tokens", "refused": "refusal"}[answer.stop],
        "usage": {"input_tokens": 100, "output_tokens": 20},
    }


def openai_completion(call, answer):
    if answer.tool:
        function = {"name": answer.tool[0], "arguments": json.dumps(answer.tool[1])}
        message = {
            "role": "assistant",
            "tool_calls": [{"id": f"use_{call.number}", "type": "function", "function": function}],
        }
        return openai_completion(call, Answer()) | {
            "choices": [{"index": 0, "message": message, "finish_reason": "tool_calls"}]
        }
    stop = {"done": "stop", "cut off": "length", "refused": "content_filter"}[answer.stop]
    return {
        "id": "chatcmpl-fake",
        "object": "chat.completion",
        "created": 0,
        "model": call.body["model"],
        "choices": [{"index": 0, "message": {"role": "assistant", "content": answer.text}, "finish_reason": stop}],
        "usage": {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120},
    }


class FakeModel:
    """Set `script` to a function from a `Call` to an `Answer`."""

    def __init__(self):
        self.script = lambda call: verdict(True)
        self.calls = []
        self.active = self.peak = 0
        self.loop = asyncio.new_event_loop()
        self.thread = threading.Thread(target=self.loop.run_forever, daemon=True)
        self.thread.start()
        self.url = asyncio.run_coroutine_threadsafe(self._listen(), self.loop).result()

    @property
    def environment(self):
        return {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": "dummy-anthropic-key",
            "OPENAI_BASE_URL": f"{self.url}/v1",
            "OPENAI_API_KEY": "dummy-openai-key",
        }

    def stop(self):
        asyncio.run_coroutine_threadsafe(self.runner.cleanup(), self.loop).result()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.thread.join()
        self.loop.close()

    async def _listen(self):
        app = web.Application(client_max_size=2**28)
        app.add_routes([web.post("/v1/messages", self._answer), web.post("/v1/chat/completions", self._answer)])
        self.runner = web.AppRunner(app, access_log=None, handler_cancellation=True, shutdown_timeout=0.1)
        await self.runner.setup()
        await web.TCPSite(self.runner, "127.0.0.1", 0, backlog=2048).start()
        return f"http://127.0.0.1:{self.runner.addresses[0][1]}"

    async def _answer(self, request):
        protocol = "anthropic" if request.path == "/v1/messages" else "openai"
        call = Call(protocol, await request.json(), request.headers, len(self.calls) + 1, time.monotonic())
        self.calls.append(call)
        answer = self.script(call)
        self.active += 1
        self.peak = max(self.peak, self.active)
        try:
            await asyncio.sleep(answer.delay)
        finally:
            self.active -= 1
        if answer.status != 200:
            body = {"type": "error", "error": {"type": "error", "message": answer.text, **answer.error}}
            return web.json_response(body, status=answer.status, headers=answer.headers)
        return web.json_response((anthropic_message if protocol == "anthropic" else openai_completion)(call, answer))
