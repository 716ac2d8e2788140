"""Precision and recall of a list of items against an expected list."""

import re
import unicodedata
from collections import Counter
from typing import Any

import jmespath

from judges.rules import Rule
from judges.verdicts import Cause, NoVerdict, Verdict
from judgeval_site import jsontext, limits

# Of the words in either item, the share that must be in both.
ENOUGH_OVERLAP = 0.5


def compare_sets(rule: Rule, text: str, expected_text: str) -> Verdict:
    given, expected = _items(text, rule.key, "The text"), _items(expected_text, rule.key, "What is expected")
    pairs = (
        _by_overlap(given, expected)
        if rule.match == "overlap"
        else _by_equality(given, expected, rule.match == "exact")
    )
    taken = set(pairs.values())
    lists = {
        "Matched": [item for place, item in enumerate(expected) if place in pairs],
        "Missed": [item for place, item in enumerate(expected) if place not in pairs],
        "Extra": [item for place, item in enumerate(given) if place not in taken],
    }
    reason = "\n".join(f"{name} ({len(items)}): {'; '.join(items) or 'none'}" for name, items in lists.items())
    out_of = len(given if rule.type == "precision" else expected)
    return Verdict(len(pairs) / out_of if out_of else None, reason)


def _items(text: str, key: str, what: str) -> list[str]:
    items: Any = jsontext.parse_if_json(text)
    if not isinstance(items, list):
        raise NoVerdict(Cause.FIELD_MISSING, f"{what} is not a JSON list.")
    if len(items) > limits.SET_ITEMS:
        raise NoVerdict(Cause.TOO_LONG, f"{what} has more than {limits.SET_ITEMS:,} items.")
    values = [jmespath.search(key, item) if key and isinstance(item, dict) else item for item in items]
    if None in values:
        raise NoVerdict(Cause.FIELD_MISSING, f"{what} has an item with no {key or 'value'}.")
    return [jsontext.as_text(value) for value in values]


def _words(text: str) -> list[str]:
    return re.findall(r"-?\d+(?:\.\d+)?|\w+", unicodedata.normalize("NFKC", text).casefold()) or [text]


def _by_equality(given: list[str], expected: list[str], is_exact: bool) -> dict[int, int]:
    """Places in `given` by place in `expected`. An item is matched once, however often it is repeated."""

    def numbered(items: list[str]) -> dict[tuple[str, int], int]:
        times: Counter[str] = Counter()
        places = {}
        for place, item in enumerate(items):
            times[form := item if is_exact else " ".join(_words(item))] += 1
            places[form, times[form]] = place
        return places

    offered = numbered(given)
    return {place: offered[form] for form, place in numbered(expected).items() if form in offered}


def _by_overlap(given: list[str], expected: list[str]) -> dict[int, int]:
    """The closest pairs are matched first."""
    offered, wanted = ([set(_words(item)) for item in items] for items in (given, expected))
    shares = ((len(a & b) / len(a | b), i, j) for i, a in enumerate(wanted) for j, b in enumerate(offered))
    pairs: dict[int, int] = {}
    taken = set()
    for _, place, other in sorted((each for each in shares if each[0] >= ENOUGH_OVERLAP), key=lambda each: -each[0]):
        if place not in pairs and other not in taken:
            pairs[place] = other
            taken.add(other)
    return pairs
