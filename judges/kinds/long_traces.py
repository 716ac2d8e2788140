"""Reading a trace that does not fit a model's budget: an outline, and tools to read and search its spans."""

import re
from itertools import islice
from typing import Any

from datasets.traces.transcripts import Transcript

OUTLINE = "outline"
PREVIEW_LENGTH = 60
CONTEXT_LENGTH = 150
MOST_MATCHES = 30


def _tool(name: str, description: str, **properties: str) -> dict[str, Any]:
    schema = {"type": "object", "properties": {key: {"type": kind} for key, kind in properties.items()}}
    return {
        "name": name,
        "description": description,
        "schema": schema | {"required": [*properties], "additionalProperties": False},
    }


TOOLS = [
    _tool(
        "read_span",
        f"Reads a span's text from a character offset. The span {OUTLINE!r} lists them all.",
        span="string",
        offset="integer",
    ),
    _tool(
        "search_trace",
        "Finds text in every span, in any letter case. `skip` passes over that many matches.",
        text="string",
        skip="integer",
    ),
]


def short_names(trace: Transcript) -> dict[str, str]:
    """By span id. The model never sees the random ids, so equal traces give equal prompts."""
    return {
        span_id: f"s{number}" for number, span_id in enumerate(dict.fromkeys(step.span_id for step in trace.steps), 1)
    }


class Reader:
    def __init__(self, trace: Transcript) -> None:
        names = short_names(trace)
        parts: dict[str, list[str]] = {}
        for step in trace.steps:
            parts.setdefault(step.span_id, []).append(f"[{step.role}{step.name and f' {step.name}'}] {step.text}")
        self.texts = {names[span_id]: "\n".join(texts) for span_id, texts in parts.items()}
        self.outline = "\n".join(
            (
                f"{name} {trace.name_of(span_id)[:PREVIEW_LENGTH]!r}, "
                f"{len(self.texts[name]):,} characters: {self.texts[name][:PREVIEW_LENGTH]!r}"
            )
            for span_id, name in names.items()
        )

    def use(self, tool: str, arguments: Any, room: int) -> str:
        """A result of about `room` bytes at most, which says so if there is more."""
        match tool, arguments:
            case "read_span", {"span": str(span)} if span in self.texts or span == OUTLINE:
                return self.read(span, _count(arguments.get("offset")), room)
            case "search_trace", {"text": str(text)} if text:
                return self._search(text, _count(arguments.get("skip")), room)
        return "There is no such tool or span, or an argument is missing."

    def read(self, span: str, offset: int, room: int) -> str:
        text = self.outline if span == OUTLINE else self.texts[span]
        part = text[offset : offset + room].encode()[:room].decode(errors="ignore")
        end = offset + len(part)
        return part + (
            f"\n({len(text) - end:,} more characters: read {span} from offset {end})" if end < len(text) else ""
        )

    def _search(self, wanted: str, skip: int, room: int) -> str:
        pattern = re.compile(re.escape(wanted[:CONTEXT_LENGTH]), re.IGNORECASE)
        matches = ((span, text, match) for span, text in self.texts.items() for match in pattern.finditer(text))
        lines: list[str] = []
        for span, text, match in islice(matches, skip, None):
            start = max(0, match.start() - CONTEXT_LENGTH)
            line = f"{span} at offset {start}: {text[start : match.end() + CONTEXT_LENGTH]}"
            room -= len(line.encode())
            if lines and (room < 0 or len(lines) == MOST_MATCHES):
                return "\n".join([*lines, f"(more matches: search with skip {skip + len(lines)})"])
            lines.append(line)
        return "\n".join(lines) or "No match."


def _count(value: Any) -> int:
    return value if type(value) is int and 0 < value < 2**31 else 0
