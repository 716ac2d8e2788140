"""An orchestrator hands each clause to a reviewer, which looks up policies. A validator checks the proposals."""

import asyncio
import json
from collections.abc import Awaitable, Callable
from typing import Any

from anthropic import AsyncAnthropic
from opentelemetry import trace

from policies import POLICIES

MOST_TURNS = 12
tracer = trace.get_tracer("redliner")
Tool = Callable[[str], Awaitable[Any]]

ORCHESTRATOR = (
    "You redline contracts for the Company. Send each clause, word for word, to review_clause. Then send all the "
    "proposed revisions together, as JSON, to validate_revisions. Answer with the revisions that it returns."
)
REVIEWER = (
    "You review one clause for the Company. List the policies, then read each one that may apply. If the clause breaks "
    "one, answer with one revision, which quotes the clause word for word. If it breaks none, answer with none."
)
VALIDATOR = (
    "You make the last check of proposed revisions. Drop those that are not needed, resolve those that contradict each "
    "other, shorten wordy ones, and correct a risk that is rated too high or low. Answer with those that remain."
)


def closed(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}


TEXT = {"type": "string"}
REVISION = closed(clause=TEXT, risk={"type": "string", "enum": ["low", "medium", "high"]}, revision=TEXT)
ANSWER = {"format": {"type": "json_schema", "schema": closed(revisions={"type": "array", "items": REVISION})}}


async def traced(kind: str, name: str, text: str, work: Awaitable[Any]) -> Any:
    attributes = {"openinference.span.kind": kind, "input.value": text}
    with tracer.start_as_current_span(name, attributes=attributes) as span:
        span.set_attribute("output.value", json.dumps(result := await work))
        return result


class Redliner:
    def __init__(self, client: AsyncAnthropic, model: str) -> None:
        self.client, self.model = client, model

    async def converse(self, role: str, text: str, *tools: Tool) -> list[dict]:
        by_name = {tool.__name__: tool for tool in tools}
        listed = [
            {"name": name, "description": tool.__doc__, "input_schema": closed(text=TEXT)}
            for name, tool in by_name.items()
        ]
        messages: list[Any] = [{"role": "user", "content": text}]
        for _ in range(MOST_TURNS):
            reply = await self.client.messages.create(
                model=self.model,
                max_tokens=8000,
                system=role,
                messages=messages,
                output_config=ANSWER,
                **({"tools": listed} if tools else {}),
            )
            calls = [block for block in reply.content if block.type == "tool_use"]
            if not calls:
                return json.loads("".join(block.text for block in reply.content if block.type == "text"))["revisions"]
            results = await asyncio.gather(
                *(traced("TOOL", c.name, c.input["text"], by_name[c.name](c.input["text"])) for c in calls)
            )
            answers = [
                {"type": "tool_result", "tool_use_id": call.id, "content": json.dumps(result)}
                for call, result in zip(calls, results, strict=True)
            ]
            messages += [{"role": "assistant", "content": reply.content}, {"role": "user", "content": answers}]
        raise RuntimeError(f"There was no answer after {MOST_TURNS} turns.")

    async def review_clause(self, text: str) -> list[dict]:
        """Has a reviewer check one clause against the Company's policies."""
        return await traced("AGENT", "clause reviewer", text, self.converse(REVIEWER, text, list_policies, read_policy))

    async def validate_revisions(self, text: str) -> list[dict]:
        """Has a validator check all the proposed revisions together."""
        return await traced("AGENT", "validator", text, self.converse(VALIDATOR, text))


async def list_policies(text: str) -> list[str]:
    """Lists the topics on which the Company has a policy. The text is ignored."""
    return list(POLICIES)


async def read_policy(text: str) -> dict[str, str]:
    """Gives the policy on one topic, with its risk and a clause to fall back on."""
    policy = POLICIES.get(text.strip().lower())
    return (
        {"rule": policy.rule, "risk": policy.risk, "fallback": policy.fallback}
        if policy
        else {"error": "No such topic."}
    )


async def redline(example: dict, parameters: dict) -> list[dict]:
    async with AsyncAnthropic() as client:
        agent = Redliner(client, parameters.get("model", "claude-sonnet-5-6"))
        return await agent.converse(ORCHESTRATOR, example["contract"], agent.review_clause, agent.validate_revisions)
