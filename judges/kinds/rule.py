"""Judges that need no model."""

import regex

from judges.placeholders import fill
from judges.specs import Spec
from judges.verdicts import Cause, NoVerdict, Subject, Verdict

REGEX_SECONDS = 1
QUOTED_LENGTH = 120


def judge(spec: Spec, subject: Subject) -> Verdict:
    rule = spec.rule
    assert rule
    text = fill(rule.text, subject)
    if rule.type == "value":
        return Verdict(spec.read(text), f"Read from {rule.text}.")
    if rule.type == "regex":
        return _search(rule.expected, text, rule.ignore_case)
    expected = fill(rule.expected, subject).strip()
    fold = str.casefold if rule.ignore_case else str
    if rule.type == "equals":
        equal = fold(text.strip()) == fold(expected)
        return Verdict(equal, f"{_quoted(text)} {'equals' if equal else 'is not'} {_quoted(expected)}.")
    if not expected:
        # Every text contains the empty one, which must not count as a pass.
        return Verdict(None, "There is nothing to look for: the expected text is empty.")
    found = fold(expected) in fold(text)
    return Verdict(found, f"The text {'contains' if found else 'does not contain'} {_quoted(expected)}.")


def _search(pattern: str, text: str, ignore_case: bool) -> Verdict:
    try:
        match = regex.search(pattern, text, regex.IGNORECASE if ignore_case else 0, timeout=REGEX_SECONDS)
    except TimeoutError:
        raise NoVerdict(Cause.TIMED_OUT, f"The pattern ran for more than {REGEX_SECONDS} s.") from None
    if match:
        return Verdict(True, f"The pattern matches {_quoted(match[0])}.")
    return Verdict(False, f"Nothing matches the pattern {_quoted(pattern)}.")


def _quoted(text: str) -> str:
    return f"“{text}”" if len(text) <= QUOTED_LENGTH else f"“{text[:QUOTED_LENGTH]}…”"
