"""One module for each way of naming span attributes. A span may follow several; the first to say a thing wins."""

from collections.abc import Callable
from functools import lru_cache

from datasets.traces.conventions import genai, judgeval, openinference, vercel
from datasets.traces.spans import Reading, SpanData

CONVENTIONS = (judgeval, openinference, vercel, genai)
CONTENT = tuple(prefix for convention in CONVENTIONS for prefix in convention.CONTENT)


def read_span(span: SpanData) -> Reading:
    readers = _readers(tuple(span.attributes))
    reading = readers[0](span) if readers else Reading()
    for read in readers[1:]:
        other = read(span)
        for name in Reading.__struct_fields__:
            if getattr(reading, name) in (None, "") and (said := getattr(other, name)) not in (None, ""):
                setattr(reading, name, said)
    return reading


@lru_cache(maxsize=512)
def _readers(keys: tuple[str, ...]) -> list[Callable[[SpanData], Reading]]:
    return [each.read for each in CONVENTIONS if any(key.startswith(each.PREFIXES) for key in keys)]


@lru_cache(maxsize=4096)
def describes(key: str) -> bool:
    """Whether an attribute tells about a span, and so is worth filtering by, or is part of its content."""
    return not key.startswith(CONTENT)
