"""What a rule judge checks."""

from typing import Literal

import jmespath
import regex
from msgspec import Struct

from datasets.schemas import validator_of
from judges import placeholders
from judges.scales import Scale
from judgeval_site import jsontext
from judgeval_site.errors import Refusal

RuleType = Literal[
    "equals", "contains", "regex", "json", "number", "length", "precision", "recall",
    "tool_called", "tool_order", "latency", "cost", "tokens", "value",
]  # fmt: skip
ON_TOOLS = ("tool_called", "tool_order")
CEILINGS = ("latency", "cost", "tokens")
ON_SETS = ("precision", "recall")


class Rule(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    type: RuleType
    text: str = "{{trace.output}}"
    path: str = ""  # JMESPath into the text, read as JSON
    expected: str = ""  # a pattern for `regex`, a schema for `json`, and otherwise text that may hold placeholders
    ignore_case: bool = False
    tolerance: float = 0
    at_least: float | None = None
    at_most: float | None = None
    key: str = ""  # JMESPath into each item of both lists
    match: Literal["text", "exact", "overlap"] = "text"

    @property
    def reads_text(self) -> bool:
        return self.type not in (*ON_TOOLS, *CEILINGS)

    @property
    def placeholders(self) -> list[str]:
        return placeholders.names_in(self.text * self.reads_text, self.expected * (self.type not in ("regex", "json")))


def check_rule(rule: Rule, scale: Scale) -> None:
    name = f"The rule {rule.type!r}"
    if rule.reads_text and not placeholders.names_in(rule.text):
        raise Refusal("The text that a rule reads needs a placeholder, such as {{trace.output}} or {{answer}}.")
    if rule.type in ON_SETS and scale.scale_key != Scale(score_type="numeric", min=0, max=1).scale_key:
        raise Refusal(f"{name} gives a share, so its scale is numeric from 0 to 1, with no step.")
    if rule.type not in ("value", *ON_SETS) and scale.score_type != "binary":
        raise Refusal(f"{name} answers Yes or No, so its scale is binary.")
    if rule.type in ("contains", "regex", "number", *ON_SETS, *ON_TOOLS) and not rule.expected:
        raise Refusal(f"{name} needs something expected.")
    if rule.type in ("length", *CEILINGS) and rule.at_most is None and rule.at_least is None:
        raise Refusal(f"{name} needs a limit: at most, or at least.")
    if rule.tolerance < 0:
        raise Refusal("The tolerance cannot be below 0.")
    try:
        for path in filter(None, (rule.path, rule.key)):
            jmespath.compile(path)
        if rule.type == "regex":
            regex.compile(rule.expected)
    except (regex.error, ValueError, RecursionError, OverflowError) as error:
        raise Refusal(f"The pattern or path is not valid: {error}.") from None
    if rule.type == "json" and rule.expected:
        validator_of(jsontext.parse(rule.expected, "The expected schema"))
