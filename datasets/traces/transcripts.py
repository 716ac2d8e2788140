"""A trace as the steps that happened in it. Judges and people read the same ones."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cached_property

from datasets.traces.conventions import read_span
from datasets.traces.messages import Step, steps_received, steps_sent
from datasets.traces.outlines import Outline, Spent, ends_of, input_of, outline_of, output_of, spent_in, walk
from datasets.traces.spans import Reading, SpanData
from judgeval_site import jsontext


class Transcript:
    """Each part is worked out when first asked for, since most rules read only the output."""

    def __init__(self, spans: list[SpanData]) -> None:
        self.spans = {span.span_id: span for span in spans}
        self.readings = {span.span_id: read_span(span) for span in spans}
        self.outlines = [outline_of(span, self.readings[span.span_id]) for span in spans]
        self.top, self.opening, self.closing = ends_of(self.outlines)

    @cached_property
    def input(self) -> str | None:
        return input_of(self.readings[self.opening.span_id]) if self.opening else None

    @cached_property
    def output(self) -> str | None:
        return output_of(self.readings[self.closing.span_id]) if self.closing else None

    @cached_property
    def tree(self) -> list[tuple[int, Outline]]:
        return list(walk(self.outlines))

    @cached_property
    def spent(self) -> Spent:
        return spent_in(self.outlines)

    @property
    def seconds(self) -> float:
        return max(0, max(s.end_ns for s in self.outlines) - min(s.start_ns for s in self.outlines)) / 1e9

    @property
    def tools_called(self) -> list[str]:
        return [step.name for step in self.steps if step.role == "tool_call"]

    def name_of(self, span_id: str) -> str:
        return self.readings[span_id].name or self.spans[span_id].name

    def focused_on(self, name: str) -> "Transcript | None":
        """Only the spans of this name, with all that happened inside them."""
        kept: list[SpanData] = []
        inside_depth = None
        for depth, outline in self.tree:
            span = self.spans[outline.span_id]
            if inside_depth is None or depth <= inside_depth:
                inside_depth = depth if name in (span.name, self.name_of(span.span_id)) else None
            if inside_depth is not None:
                kept.append(span)
        return Transcript(kept) if kept else None

    @cached_property
    def steps(self) -> list[Step]:
        telling = _Telling(self)
        # Ties are broken by the tree: a parent starts before its children, and ends after them.
        moments, open_spans = [], list[tuple[int, Outline]]()
        for depth, span in [*self.tree, (0, None)]:
            while open_spans and open_spans[-1][0] >= depth:
                ended = open_spans.pop()[1]
                moments.append((max(ended.start_ns, ended.end_ns), telling.end, ended))
            if span:
                open_spans.append((depth, span))
                moments.append((span.start_ns, telling.start, span))
        for _, tell, span in sorted(moments, key=lambda moment: moment[0]):
            tell(span)
        return list(telling.finished_steps())


class _Call:
    """A call, which is told together with its result however far apart they were."""

    def __init__(self, step: Step) -> None:
        self.step, self.result = step, list[Step]()


def _same_for(step: Step) -> tuple:
    if step.role == "tool_call":
        return step.role, step.name, jsontext.canonical(jsontext.parse_if_json(step.text))
    return step.role, step.text


class _Telling:
    """Every model call repeats the conversation so far, and nested spans repeat each other. Each thing is told once."""

    def __init__(self, trace: Transcript) -> None:
        self.trace = trace
        self.told: list[Step | _Call] = []
        self.times_told: Counter[tuple] = Counter()
        self.last_told_at: dict[tuple, int] = {}
        self.calls: dict[tuple, list[_Call]] = defaultdict(list)
        self.not_yet_run: dict[str, list[_Call]] = defaultdict(list)
        self.running: dict[str, _Call] = {}
        self.started_at: dict[str, int] = {}
        self.parents = {span.parent_id for span in trace.outlines}
        self.has_chat = any(said.sent is not None for said in trace.readings.values())
        whole = trace.readings[trace.top.span_id]
        self.is_framed = whole.sent is None and whole.received is None and trace.top.kind != "tool"
        self.frame = (whole.input, whole.output)
        if self.is_framed and whole.input is not None:
            self.told.append(Step("input", jsontext.as_text(whole.input), span_id=trace.top.span_id))
            self.times_told["user", jsontext.as_text(whole.input)] += 1

    def start(self, span: Outline) -> None:
        said = self.trace.readings[span.span_id]
        self.started_at[span.span_id] = len(self.told)
        if span.kind != "tool" and (said.sent is not None or said.instructions is not None):
            self._tell_conversation(steps_sent(said), span, None)
        elif self._is_told_as_call(span, said):
            role = "tool_call" if span.kind == "tool" else "call"
            given = "" if said.input is None else jsontext.as_text(said.input)
            step = Step(role, given, self.trace.name_of(span.span_id), span.span_id, said.call_id)
            call = self._asked_for(step) or self._tell_call(step, expect_span=False)
            call.step.span_id = span.span_id
            self.running[span.span_id] = call

    def end(self, span: Outline) -> None:
        said, name = self.trace.readings[span.span_id], self.trace.name_of(span.span_id)
        call = self.running.pop(span.span_id, None)
        if call and said.output is not None:
            role = "tool_result" if span.kind == "tool" else "result"
            call.result = [Step(role, jsontext.as_text(said.output), name, span.span_id)]
        elif not call and said.received is not None:
            since = self.started_at[span.span_id] if span.span_id in self.parents else len(self.told)
            self._tell_conversation(steps_received(said), span, since)
        if span.failed and span is not self.trace.top:
            error = Step("error", _error_of(self.trace.spans[span.span_id]), name, span.span_id)
            (call.result if call else self.told).append(error)

    def finished_steps(self) -> Iterator[Step]:
        top, output = self.trace.top, self.frame[1]
        if self.is_framed and output is not None:
            last = self.told[-1] if self.told else None
            if isinstance(last, Step) and (last.role, last.text) == ("assistant", output):
                self.told.pop()
            self.told.append(Step("output", jsontext.as_text(output), span_id=top.span_id))
        if top.failed:
            self.told.append(Step("error", _error_of(self.trace.spans[top.span_id]), span_id=top.span_id))
        for each in self.told:
            yield from [each.step, *each.result] if isinstance(each, _Call) else [each]

    def _is_told_as_call(self, span: Outline, said: Reading) -> bool:
        if span.kind == "tool":
            return True
        # A function that is traced twice gives a second span with the same content.
        is_repeat = span is self.trace.top or (said.input, said.output) == self.frame
        is_plumbing = span.kind == "chain" and self.has_chat and span is not self.trace.closing
        has_content = said.input is not None or said.output is not None
        return has_content and said.received is None and not is_repeat and not is_plumbing

    def _asked_for(self, step: Step) -> _Call | None:
        """The model's request that this tool span carries out."""
        waiting = self.not_yet_run[step.name] if step.role == "tool_call" else []
        call = next((each for each in waiting if _same_for(each.step) == _same_for(step)), None)
        call = call or next((each for each in waiting if not each.result), None)
        if call:
            waiting.remove(call)
        return call

    def _tell_call(self, step: Step, expect_span: bool) -> _Call:
        call = _Call(step)
        self._tell(step, call)
        self.calls[_same_for(step)].append(call)
        if expect_span:
            self.not_yet_run[step.name].append(call)
        return call

    def _tell(self, step: Step, entry: Step | _Call) -> None:
        self.times_told[key := _same_for(step)] += 1
        self.last_told_at[key] = len(self.told)
        self.told.append(entry)

    def _tell_conversation(self, steps: list[Step], span: Outline, answered_since: int | None) -> None:
        """What was sent is new if it has not been told as often. An answer is new unless an inner span gave it."""
        met: Counter[tuple] = Counter()
        # An id may be used again, so a result belongs to the oldest open call that has it.
        unanswered: list[tuple[str, _Call]] = []
        told_before = len(self.told)
        for step in steps:
            step.span_id = span.span_id
            if step.role == "tool_result" and unanswered:
                index = next((i for i, (call_id, _) in enumerate(unanswered) if call_id == step.call_id), 0)
                call = unanswered.pop(index)[1]
                step.name = call.step.name
                call.result = call.result or [step]
                continue
            met[key := _same_for(step)] += 1
            if answered_since is None:
                is_new = met[key] > self.times_told[key]
            else:
                is_new = not answered_since <= self.last_told_at.get(key, -1) < told_before
            if step.role != "tool_call":
                if is_new:
                    self._tell(step, step)
            elif is_new:
                unanswered.append((step.call_id, self._tell_call(step, expect_span=answered_since is not None)))
            else:
                unanswered.append((step.call_id, self.calls[key][min(met[key], len(self.calls[key])) - 1]))


def _error_of(span: SpanData) -> str:
    exceptions = (event["attributes"].get("exception.message") for event in span.events)
    return span.status_message or str(next(filter(None, exceptions), "It ended in an error."))
