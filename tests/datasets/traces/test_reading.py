"""Spans in, and what is understood of them."""

import json
import random

import pytest
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor

from tests.support.samples import REFERENCE_DATA, needs_reference_data, span, trace_id

# Spans, tokens in and out, and something that the transcript must say.
PUBLIC_TRACES = {
    "genai/openai_agents_multi_agent.otlp.json": (17, 1870, 253, "$240.98"),
    "genai/openai_otel_official.tools_chat.otlp.json": (1, 56, 30, ""),
    "genai/openai_otel_official.embeddings.otlp.json": (1, 10, None, ""),
    "genai/openai_otel_traceloop.tools_chat.otlp.json": (1, 56, 14, "tool_call get_weather"),
    "genai/openai_otel_traceloop.stream_chat.otlp.json": (1, None, None, "assistant  One, two"),
    "genai/anthropic_otel_traceloop.reasoning_messages.otlp.json": (1, 52, 450, "reasoning  Let me"),
    "genai/openai_langsmith_otel.basic_responses.otlp.json": (1, 17, 46, "user  Write a one-sentence"),
    "genai/openai_vercel_aisdk.tools_chat.otlp.json": (2, 56, 30, "tool_call get_weather"),
    "openinference/openai_agents_multi_agent.otlp.json": (19, 1228, 194, "tool_result multiply_numbers 714"),
    "openinference/langchain_rag.otlp.jsonl": (18, 629, 19, "assistant  Meta Platforms"),
    "otlp-spec-example.otlp.json": (1, None, None, ""),
}


def told(trace):
    return [f"{step['role']} {step['name']} {step['text']}" for step in trace["steps"]]


def usage(tokens, model="gpt-4o-mini"):
    return {"gen_ai.request.model": model, "gen_ai.usage.input_tokens": tokens, "gen_ai.usage.output_tokens": 1}


@needs_reference_data
@pytest.mark.parametrize("name", PUBLIC_TRACES)
def test_public_traces_give_their_counts_and_a_transcript(api, signed_in, name):
    assert api.upload("traces/upload/", (REFERENCE_DATA / "traces" / name).read_bytes(), name) == {"traces": 1}
    path = f"traces/{api.all('traces/')[0]['trace_id']}/"
    trace, (*counts, words) = api.get(path), PUBLIC_TRACES[name]
    assert [trace["span_count"], trace["input_tokens"], trace["output_tokens"]] == counts
    assert words in "\n".join(told(trace))
    assert len(set(told(trace))) == len(trace["steps"])
    assert signed_in("viewer").get(f"/p/support/{path}").status_code == 200


@needs_reference_data
def test_chat_transcripts_have_each_result_beside_its_call_though_ids_are_reused(api):
    content = (REFERENCE_DATA / "agents" / "tau-airline-gpt4o.jsonl").read_bytes()
    assert [api.upload("traces/upload/", content, "tau.jsonl") for _ in range(2)] == [{"traces": 200}] * 2
    for listed, line in zip(reversed(api.all("traces/")), content.splitlines(), strict=True):
        steps = api.get(f"traces/{listed['trace_id']}/")["steps"]
        pairs = [
            (call["name"], steps[n + 1]["role"], steps[n + 1]["text"])
            for n, call in enumerate(steps)
            if call["role"] == "tool_call"
        ]
        results = [each for each in json.loads(line)["messages"] if each["role"] == "tool"]
        assert pairs == [(each["name"], "tool_result", each["content"]) for each in results]


def test_a_live_export_from_the_opentelemetry_sdk_is_understood(server, api):
    provider, headers = TracerProvider(), {"Authorization": f"Bearer {api.key}", "X-Project-Id": "support"}
    provider.add_span_processor(SimpleSpanProcessor(OTLPSpanExporter(f"{server.url}/otel/v1/traces", headers=headers)))
    tracer = provider.get_tracer("agent")
    messages = {
        f"gen_ai.{side}.messages": json.dumps([{"role": role, "parts": [{"type": "text", "content": text}]}])
        for side, role, text in [("input", "user", "Hi"), ("output", "assistant", "Hello")]
    }
    with tracer.start_as_current_span("agent") as root:
        tracer.start_span("chat", attributes=usage(1000) | messages).end()
    provider.shutdown()
    trace = api.get(f"traces/{root.get_span_context().trace_id:032x}/")
    assert (trace["span_count"], trace["input_tokens"], trace["input"], trace["output"]) == (2, 1000, "Hi", "Hello")
    assert trace["cost"] == pytest.approx((1000 * 0.15 + 0.6) / 1e6)


@pytest.mark.parametrize("seed", range(5))
def test_the_summary_is_the_same_in_whatever_order_and_however_often_spans_arrive(api, seed):
    spans = [
        span(
            number=1,
            end=9,
            span_kind="agent",
            input="Q",
            output="A",
            attributes=usage(30) | {"gen_ai.usage.output_tokens": 2},
        ),
        span(number=2, parent=1, start=1, end=2, attributes=usage(10)),
        span(number=3, parent=2, start=1, end=2, attributes=usage(10)),
        span(number=4, parent=1, start=3, end=4, attributes=usage(20)),
    ]
    for each in random.Random(seed).sample(spans * 2, 8):
        api.send_spans(each)
    trace = api.get(f"traces/{trace_id(1)}/")
    assert [trace[key] for key in ("span_count", "input_tokens", "output_tokens", "seconds", "output")] == [
        4,
        30,
        2,
        9,
        "A",
    ]


def test_one_unknown_price_makes_the_cost_unknown(api):
    api.send_spans(
        span(), span(number=2, parent=1, attributes=usage(5)), span(number=3, parent=1, attributes=usage(5, "my-own"))
    )
    assert api.get(f"traces/{trace_id(1)}/")["cost"] is None


def test_an_inner_answer_never_stands_in_for_an_agent_that_gave_none(api):
    api.send_spans(span(input="Q"), span(number=2, parent=1, span_kind="llm", output="Right answer"))
    assert api.get(f"traces/{trace_id(1)}/")["output"] is None


def test_the_finished_copy_of_a_span_wins_over_the_one_sent_at_its_start(api):
    api.send_spans(span(update_id=1, output="Done"), span(end=0, update_id=0))
    assert api.get(f"traces/{trace_id(1)}/")["output"] == "Done"


def test_spans_that_are_each_others_parents_are_still_shown(api, signed_in):
    api.send_spans(span(number=1, parent=2, attributes=usage(1)), span(number=2, parent=1, output="x"))
    assert len(signed_in("viewer").get(f"/p/support/traces/{trace_id(1)}/").context["bars"]) == 2


def test_a_bad_export_is_refused_whole(api):
    assert "hexadecimal" in api.send_spans(span(), span(2) | {"traceId": "x!"}, status=400)["detail"]
    assert api.all("traces/") == []
