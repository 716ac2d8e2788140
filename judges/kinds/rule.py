"""Judges that need no model."""

from decimal import Decimal, DecimalException
from functools import lru_cache
from typing import Any

import jmespath
import regex

from datasets.schemas import validator_of
from judges.kinds.sets import compare_sets
from judges.placeholders import fill
from judges.rules import CEILINGS, ON_SETS, ON_TOOLS, Rule
from judges.specs import Spec
from judges.verdicts import Cause, NoVerdict, Subject, Verdict, trace_of
from judgeval_site import jsontext
from judgeval_site.errors import Malformed

REGEX_SECONDS = 1
QUOTED_LENGTH = 120
GROUPED_NUMBER = regex.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?")


def judge(spec: Spec, subject: Subject) -> Verdict:
    rule = spec.rule
    assert rule
    if rule.type in CEILINGS:
        return _ceiling(rule, subject)
    expected = rule.expected if rule.type in ("regex", "json") else fill(rule.expected, subject).strip()
    if rule.type in ON_TOOLS:
        return _tools(rule, expected, trace_of(subject, "tool calls").tools_called)
    text = fill(rule.text, subject)
    if rule.path:
        found = _at_path(rule.path, text)
        if found is None:
            raise NoVerdict(Cause.FIELD_MISSING, f"{_quoted(text)} has nothing at the path {rule.path}.")
        text = jsontext.as_text(found)
    if rule.type == "value":
        return Verdict(spec.read(text), f"Read from {rule.text}.")
    return compare_sets(rule, text, expected) if rule.type in ON_SETS else CHECKS[rule.type](rule, text, expected)


def _at_path(path: str, text: str) -> Any:
    try:
        return jmespath.search(path, jsontext.parse_if_json(text))
    except ValueError as error:
        raise NoVerdict(Cause.FIELD_MISSING, f"The path {path} does not fit: {error}") from None


def _folded(rule: Rule, text: str) -> str:
    return text.casefold() if rule.ignore_case else text


def _equals(rule: Rule, text: str, expected: str) -> Verdict:
    equal = _folded(rule, text.strip()) == _folded(rule, expected)
    return Verdict(equal, f"{_quoted(text)} {'equals' if equal else 'is not'} {_quoted(expected)}.")


def _contains(rule: Rule, text: str, expected: str) -> Verdict:
    if not expected:
        # Every text contains the empty one, which must not count as a pass.
        return Verdict(None, "There is nothing to look for: the expected text is empty.")
    found = _folded(rule, expected) in _folded(rule, text)
    return Verdict(found, f"The text {'contains' if found else 'does not contain'} {_quoted(expected)}.")


def _search(rule: Rule, text: str, pattern: str) -> Verdict:
    try:
        match = _pattern(pattern, rule.ignore_case).search(text, timeout=REGEX_SECONDS)
    except TimeoutError:
        raise NoVerdict(Cause.TIMED_OUT, f"The pattern ran for more than {REGEX_SECONDS} s.") from None
    if match:
        return Verdict(True, f"The pattern matches {_quoted(match[0])}.")
    return Verdict(False, f"Nothing matches the pattern {_quoted(pattern)}.")


def _json(rule: Rule, text: str, schema: str) -> Verdict:
    try:
        value = jsontext.parse(text, "The text")
    except Malformed as fault:
        return Verdict(False, str(fault))
    if schema and (error := next(_validator(schema).iter_errors(value), None)):
        return Verdict(False, f"At /{'/'.join(map(str, error.instance_path))}: {error.message[:300]}")
    return Verdict(True, "It is valid JSON" + (", and fits the schema." if schema else "."))


def _number(rule: Rule, text: str, expected: str) -> Verdict:
    wanted, given = _decimal(expected), _decimal(text)
    if wanted is None:
        raise NoVerdict(Cause.FIELD_MISSING, f"The expected value {_quoted(expected)} is not a number.")
    if given is None:
        return Verdict(False, f"{_quoted(text)} is not a number.")
    # In decimals, where 1.1 is within 0.1 of 1.
    is_near = abs(given - wanted) <= Decimal(str(rule.tolerance))
    nearness = f"within {rule.tolerance:g} of" if rule.tolerance else "equal to"
    return Verdict(is_near, f"{given} is {'' if is_near else 'not '}{nearness} {wanted}.")


def _decimal(text: str) -> Decimal | None:
    text = text.strip()
    try:
        number = Decimal(text.replace(",", "") if GROUPED_NUMBER.fullmatch(text) else text)
    except DecimalException:
        return None
    return number if number.is_finite() and abs(number.adjusted()) < 1000 else None


def _length(rule: Rule, text: str, expected: str) -> Verdict:
    return _within(rule, len(text), "characters")


def _ceiling(rule: Rule, subject: Subject) -> Verdict:
    trace = trace_of(subject, rule.type)
    given, output, cost = trace.spent
    tokens = None if given is None and output is None else (given or 0) + (output or 0)
    # An output that was posted with no trace has no duration, which is not the same as a short one.
    amounts = {"latency": (trace.seconds or None, "seconds"), "cost": (cost, "dollars"), "tokens": (tokens, "tokens")}
    amount, unit = amounts[rule.type]
    if amount is None:
        raise NoVerdict(Cause.FIELD_MISSING, f"The trace does not say how many {unit} it took.")
    return _within(rule, amount, unit)


def _within(rule: Rule, amount: float, unit: str) -> Verdict:
    if rule.at_most is not None and amount > rule.at_most:
        return Verdict(False, f"{amount:,.10g} {unit} is more than {rule.at_most:,.10g}.")
    if rule.at_least is not None and amount < rule.at_least:
        return Verdict(False, f"{amount:,.10g} {unit} is less than {rule.at_least:,.10g}.")
    return Verdict(True, f"{amount:,.10g} {unit} is within the limit.")


def _tools(rule: Rule, expected: str, called: list[str]) -> Verdict:
    listed = jsontext.parse_if_json(expected)
    items = listed if isinstance(listed, list) else filter(None, regex.split(r"\s*[,\n]\s*", expected))
    wanted = [str(item.get("name") if isinstance(item, dict) else item) for item in items]
    if not wanted:
        return Verdict(None, "No tool is expected.")
    # Searching an iterator uses it up, so each name is looked for after the one before.
    calls = iter(called) if rule.type == "tool_order" else called
    if missing := next((name for name in wanted if name not in calls), None):
        where = " in its turn" if rule.type == "tool_order" else ""
        return Verdict(False, f"{missing} was not called{where}. The calls were: {', '.join(called) or 'none'}.")
    return Verdict(True, f"It called {', '.join(wanted)}.")


@lru_cache(maxsize=256)
def _pattern(pattern: str, ignore_case: bool) -> Any:
    return regex.compile(pattern, regex.IGNORECASE if ignore_case else 0)


@lru_cache(maxsize=64)
def _validator(schema: str) -> Any:
    return validator_of(jsontext.loads(schema))


def _quoted(text: str) -> str:
    return f"“{text}”" if len(text) <= QUOTED_LENGTH else f"“{text[:QUOTED_LENGTH]}…”"


CHECKS = {
    "equals": _equals,
    "contains": _contains,
    "regex": _search,
    "json": _json,
    "number": _number,
    "length": _length,
}
