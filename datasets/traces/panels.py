"""What `traces/_panel.html` shows, for the trace page, the run page and labeling alike."""

from typing import Any, NamedTuple

from datasets.traces.loading import transcript_of
from datasets.traces.models import Trace
from datasets.traces.outlines import Outline
from datasets.traces.transcripts import Transcript

# Beyond these a page gives a link to the rest.
STEPS_SHOWN = 200
SPANS_SHOWN = 300


class Bar(NamedTuple):
    """A span's row in the waterfall. `left` and `width` are percentages of the trace's time."""

    span: Outline
    name: str
    depth: int
    left: float
    width: float
    seconds: float


def trace_panel(trace: Trace, revision: int | None = None, whole: bool = False) -> dict[str, Any]:
    """The trace as it stood at `revision`, or now."""
    transcript = transcript_of(trace, revision)
    steps = transcript.steps if whole else transcript.steps[:STEPS_SHOWN]
    return {"trace": trace, "transcript": transcript, "steps": steps, "more_steps": len(transcript.steps) - len(steps)}


def waterfall(transcript: Transcript, whole: bool = False) -> list[Bar]:
    start, total = min(span.start_ns for span in transcript.outlines), max(transcript.seconds * 1e9, 1)
    return [
        Bar(
            span,
            transcript.name_of(span.span_id),
            min(depth, 12),
            round(100 * (span.start_ns - start) / total, 2),
            round(100 * max(0, span.end_ns - span.start_ns) / total, 2),
            max(0, span.end_ns - span.start_ns) / 1e9,
        )
        for depth, span in (transcript.tree if whole else transcript.tree[:SPANS_SHOWN])
    ]
