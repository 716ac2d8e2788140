from typing import Any

from datasets.traces.spans import Reading, SpanData

INPUT_TOKEN_KEYS = [f"judgment.usage.{kind}_input_tokens" for kind in ("non_cached", "cache_read", "cache_creation")]


def read(span: SpanData) -> Reading:
    get = span.attributes.get
    input_counts = [count for key in INPUT_TOKEN_KEYS if (count := _count(get(key))) is not None]
    update, output, cost = (
        _count(get("judgment.update_id")),
        get("judgment.output"),
        get("judgment.usage.total_cost_usd"),
    )
    return Reading(
        kind=str(get("judgment.span_kind") or "span"),
        input=get("judgment.input", get("gen_ai.prompt")),
        output=get("gen_ai.completion") if output is None else output,
        model=str(get("judgment.llm.model") or ""),
        input_tokens=sum(input_counts) if input_counts else None,
        output_tokens=_count(get("judgment.usage.output_tokens")),
        cost=cost if type(cost) in (int, float) else None,
        session_id=str(get("judgment.session_id") or ""),
        update=update or 0,
        finished=update is None or span.end_ns > span.start_ns or output is not None or span.failed,
    )


def _count(value: Any) -> int | None:
    return value if type(value) is int and 0 <= value < 2**31 else None
