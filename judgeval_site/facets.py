"""Keys and values that a record can be filtered by.

They are kept in the record as one JSON list of pairs, so that a filter is a search for a substring. That costs
nothing to write, and means the same on both databases.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from django.db import connection
from django.db.models import F, Q, Value
from django.db.models.functions import StrIndex
from django.db.models.lookups import GreaterThan, IContains, IRegex

from judgeval_site import jsontext, limits
from judgeval_site.errors import Refusal
from judgeval_site.fields import TextOf

Facet = tuple[str, str]
RAREST_FIRST = "zqxjkvbpygfwmucldrhsnioate "  # in English
SHORTEST_PROBE = 4


def facets_of(values: Mapping[str, Any]) -> Iterator[Facet]:
    """Each short, plain value as text. A list gives one facet for each of its items."""
    for key, value in values.items():
        for item in value if type(value) is list else (value,):
            if type(item) is str:
                if len(item) <= limits.FACET_LENGTH:
                    yield key, item
            elif type(item) in (bool, int, float):
                yield key, jsontext.dumps(item)


def parse_facet(text: str) -> Facet:
    key, separator, value = text.partition("=")
    if not separator or not key.strip():
        raise Refusal(f"Write the filter {text!r} as key=value.")
    if len(value) > limits.FACET_LENGTH:
        raise Refusal(f"A filter can match values of up to {limits.FACET_LENGTH} characters.")
    return key.strip(), value.strip()


def having(facet: Facet, column: str = "facets") -> GreaterThan:
    return GreaterThan(StrIndex(F(column), Value(jsontext.dumps(facet))), 0)


def mentioning(text: str, column: str) -> Q:
    """Matches a JSON column that holds `text` anywhere."""
    return containing(jsontext.dumps(text)[1:-1], TextOf(column))


def containing(sought: str, text: Any) -> Q:
    if connection.vendor == "postgresql":
        # Twice as fast as its LIKE, which first copies each text in capitals. The prefix makes a pattern literal.
        return Q(IRegex(text, f"***={sought}"))
    # LIKE stops at each place where its first letter stands, so rows are ruled out sooner from a rare one.
    starts = range(max(1, len(sought) - SHORTEST_PROBE + 1))
    rarest = min(starts, key=lambda start: RAREST_FIRST.find(sought[start : start + 1].lower()))
    return Q(*(IContains(text, each) for each in dict.fromkeys([sought[rarest:], sought])))
