"""Hiding what a project does not want stored. It is done before anything else reads a span."""

from collections.abc import Sequence
from typing import Any

import regex

from datasets.traces.spans import SpanData
from judgeval_site import jsontext
from judgeval_site.errors import Refusal

MASK = "[masked]"
PATTERN_SECONDS = 1


class Masker:
    def __init__(self, attributes: Sequence[str], patterns: Sequence[str]) -> None:
        self.keys = {name.casefold() for name in attributes}
        try:
            self.patterns = [regex.compile(pattern) for pattern in patterns]
        except (regex.error, RecursionError, OverflowError) as error:
            raise Refusal(f"A pattern is not valid: {error}.") from None
        if any(pattern.fullmatch("") for pattern in self.patterns):
            raise Refusal("A pattern matches empty text, and so would match everywhere.")

    def mask(self, span: SpanData) -> SpanData:
        for part in ("name", "status_message", "attributes", "events", "links", "resource"):
            setattr(span, part, self._masked(getattr(span, part)))
        return span

    def _masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: MASK if key.casefold() in self.keys else self._masked(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self._masked(each) for each in value]
        if not isinstance(value, str):
            return value
        # Inputs and outputs are often JSON in a string, where a key is hidden and text may be escaped.
        if (inner := jsontext.parse_if_json(value)) is not value:
            return value if (masked := self._masked(inner)) == inner else jsontext.dumps(masked)
        try:
            for pattern in self.patterns:
                value = pattern.sub(MASK, value, timeout=PATTERN_SECONDS)
        except TimeoutError:
            return MASK  # it could not be searched, so it is not known to be safe
        return value
