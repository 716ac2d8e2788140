from datasets.traces.spans import Reading, SpanData, amount, count, first, text

PREFIXES = ("judgment.",)
CONTENT = ("judgment.input", "judgment.output", "judgment.usage.", "judgment.update_id", "judgment.span_kind")


def read(span: SpanData) -> Reading:
    attributes = span.attributes
    kind, update = text(attributes, "judgment.span_kind"), count(attributes, "judgment.update_id")
    given, output = first(attributes, "judgment.input"), first(attributes, "judgment.output")
    reading = Reading(
        kind=kind,
        input=given,
        output=output,
        model=text(attributes, "judgment.llm.model"),
        provider=text(attributes, "judgment.llm.provider"),
        cache_read_tokens=count(attributes, "judgment.usage.cache_read_input_tokens"),
        cache_write_tokens=count(attributes, "judgment.usage.cache_creation_input_tokens"),
        output_tokens=count(attributes, "judgment.usage.output_tokens"),
        cost=amount(attributes, "judgment.usage.total_cost_usd"),
        session_id=text(attributes, "judgment.session_id"),
        update=update or 0,
        unfinished=update is not None and span.end_ns <= span.start_ns and output is None and not span.failed,
    )
    fresh = count(attributes, "judgment.usage.non_cached_input_tokens")
    if counts := [each for each in (fresh, reading.cache_read_tokens, reading.cache_write_tokens) if each is not None]:
        reading.input_tokens = sum(counts)
    if kind == "llm":
        reading.sent, reading.received = given, output
    return reading
