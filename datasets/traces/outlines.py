"""What a trace's summary is made from: a few columns of each span, and the tree that they form."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from datasets.traces.messages import Step, steps_received, steps_sent
from datasets.traces.prices import Usage, cost_of
from datasets.traces.spans import Reading, SpanData
from judgeval_site import jsontext


class Outline(NamedTuple):
    span_id: str
    parent_id: str
    kind: str
    update: int
    finished: bool
    failed: bool
    has_input: bool
    has_output: bool
    start_ns: int
    end_ns: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)


class Ends(NamedTuple):
    """The spans that speak for a whole trace."""

    top: Outline
    opening: Outline | None
    closing: Outline | None


class Spent(NamedTuple):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None


def outline_of(span: SpanData, said: Reading) -> Outline:
    cost = said.cost
    if cost is None and said.model and (said.input_tokens or said.output_tokens):
        counts = (said.input_tokens, said.output_tokens, said.cache_read_tokens, said.cache_write_tokens)
        usage = Usage(*(each or 0 for each in counts))
        cost = cost_of(usage, said.model, said.provider.partition(".")[0])
        cost = cost_of(usage, said.model) if cost is None and said.provider else cost
    return Outline(
        span.span_id,
        span.parent_id,
        said.kind if said.kind.isidentifier() else "",
        said.update,
        not said.unfinished,
        span.failed,
        said.input is not None or said.sent is not None,
        said.output is not None or said.received is not None,
        span.start_ns,
        span.end_ns,
        said.input_tokens,
        said.output_tokens,
        cost,
    )


def ends_of(spans: Collection[Outline]) -> Ends:
    """The top is the root or, where there is none, the earliest span whose parent is missing.

    Inner spans stand in only for a top that recorded nothing. If an agent took input and gave no answer, what
    some model said inside it must not pass for one.
    """
    top = next((span for span in spans if not span.parent_id), None)
    if top is None:
        ids = {span.span_id for span in spans}
        top = min(spans, key=lambda span: (span.parent_id in ids, span.start_ns))
        if any(span is not top and span.parent_id not in ids for span in spans):
            return _inner_ends(top, spans)
    if top.has_input or top.has_output:
        return Ends(top, top if top.has_input else None, top if top.has_output else None)
    return _inner_ends(top, spans)


def _inner_ends(top: Outline, spans: Collection[Outline]) -> Ends:
    inner = [span for span in spans if span.kind not in ("tool", "retriever", "embedding")]
    opening = min((span for span in inner if span.has_input), key=lambda span: span.start_ns, default=None)
    closing = max((span for span in inner if span.has_output), key=lambda span: span.end_ns, default=None)
    return Ends(top, opening, None if top.failed else closing)


def input_of(said: Reading) -> str | None:
    return _last(steps_sent(said), "user", said.input) if said.sent is not None else _text(said.input)


def output_of(said: Reading) -> str | None:
    if said.received is None:
        return _text(said.output)
    steps = steps_received(said)
    calls = "\n".join(f"{step.name}({step.text})" for step in steps if step.role == "tool_call")
    return _last(steps, "assistant", calls or said.output)


def _last(steps: list[Step], role: str, otherwise: object) -> str | None:
    """The last message in this role, which may have come in several parts."""
    parts: list[str] = []
    for step in reversed(steps):
        if step.role == role:
            parts.append(step.text)
        elif parts:
            break
    return "\n".join(reversed(parts)) if parts else _text(otherwise)


def _text(value: object) -> str | None:
    return None if value is None else jsontext.as_text(value)


def walk(spans: Collection[Outline]) -> Iterator[tuple[int, Outline]]:
    """Each span with its depth, parents first and then by time. Even spans that are each other's parents appear."""
    children: dict[str, list[Outline]] = defaultdict(list)
    by_time = sorted(spans, key=lambda span: span.start_ns)
    for span in reversed(by_time):
        children[span.parent_id].append(span)
    unseen = {span.span_id for span in spans}
    for root in sorted(by_time, key=lambda span: span.parent_id in unseen):
        stack = [(0, root)]
        while stack:
            depth, span = stack.pop()
            if span.span_id in unseen:
                unseen.remove(span.span_id)
                yield depth, span
                stack += ((depth + 1, child) for child in children[span.span_id])


def spent_in(spans: Collection[Outline]) -> Spent:
    """Usage that a span repeats from those inside it counts once. One unknown price makes the cost unknown."""
    if all(span.input_tokens is None and span.output_tokens is None and span.cost is None for span in spans):
        return Spent()
    # By parent: what is counted inside it, apart from tools and within them.
    inside: dict[tuple[str, bool], _Sum] = defaultdict(_Sum)
    total = _Sum()
    for depth, span in reversed(list(walk(spans))):
        counted, in_tools = inside.pop((span.span_id, False), _Sum()), inside.pop((span.span_id, True), _Sum())
        # A model call's own usage never includes that of the tools that ran under it. An agent's does.
        if span.kind != "llm":
            counted, in_tools = counted.add(in_tools), _Sum()
        own = _Sum(span)
        knows_more = span.cost is not None and (counted.unpriced or counted.cost is None)
        if own.tokens > counted.tokens or (own.tokens == counted.tokens and (knows_more or counted.is_empty)):
            counted = own
        elif knows_more and not own.tokens:
            counted.cost, counted.unpriced = span.cost, False
        (inside[span.parent_id, span.kind == "tool"] if depth else total).add(counted).add(in_tools)
    return Spent(total.input_tokens, total.output_tokens, None if total.unpriced else total.cost)


class _Sum:
    def __init__(self, span: Outline | None = None) -> None:
        self.input_tokens, self.output_tokens, self.cost = span[-3:] if span else (None, None, None)
        self.unpriced = bool(span and span.cost is None and (span.tokens or span.kind == "llm"))

    @property
    def tokens(self) -> int:
        return (self.input_tokens or 0) + (self.output_tokens or 0)

    @property
    def is_empty(self) -> bool:
        return self.input_tokens is None and self.output_tokens is None and self.cost is None and not self.unpriced

    def add(self, other: "_Sum") -> "_Sum":
        for name in Spent._fields:
            if (more := getattr(other, name)) is not None:
                setattr(self, name, (getattr(self, name) or 0) + more)
        self.unpriced |= other.unpriced
        return self
