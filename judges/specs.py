"""All that a judge version says, as plain data. REST, the admin and the database hold this one shape."""

from typing import Any, Literal

import regex
from msgspec import Struct, structs, to_builtins

from judges import placeholders
from judges.scales import Scale, check_scale
from judgeval_site import limits
from judgeval_site.errors import Refusal
from judgeval_site.shapes import shaped

Kind = Literal["prompt", "rule"]
RuleType = Literal["equals", "contains", "regex", "value"]
Effort = Literal["", "low", "medium", "high", "xhigh", "max"]

SCALE_KEYS = set(Scale.__struct_fields__)
KIND_KEYS = {"prompt", "model", "effort", "few_shots", "rule"}


class Rule(Struct, frozen=True, forbid_unknown_fields=True):
    type: RuleType
    text: str = "{{trace.output}}"
    expected: str = ""  # a pattern for a regex, and otherwise text that may hold placeholders
    ignore_case: bool = False


class FewShot(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A worked case shown to the model. Where it came from keeps it out of held-out figures."""

    text: str
    value: bool | int | float | str
    reason: str = ""
    dataset_id: str = ""
    example_id: str = ""
    trace_id: str = ""


class Spec(Scale, frozen=True, kw_only=True):
    kind: Kind
    prompt: str = ""
    model: str = ""
    effort: Effort = ""
    few_shots: tuple[FewShot, ...] = ()
    rule: Rule | None = None

    @property
    def placeholders(self) -> list[str]:
        if self.rule is None:
            return placeholders.names_in(self.prompt)
        return placeholders.names_in(self.rule.text, "" if self.rule.type == "regex" else self.rule.expected)

    @property
    def fields_read(self) -> list[str]:
        return [name for name in self.placeholders if name not in placeholders.TRACE_PARTS]

    @property
    def reads_trace(self) -> bool:
        return self.kind == "prompt" or len(self.fields_read) < len(self.placeholders)

    def as_dict(self) -> dict[str, Any]:
        return to_builtins(self)


def parse_spec(data: dict[str, Any]) -> Spec:
    """A checked spec. A category may be given by its name alone."""
    data = {key: value for key, value in data.items() if value is not None}
    if isinstance(data.get("categories"), list | tuple):
        data["categories"] = [{"name": each} if isinstance(each, str) else each for each in data["categories"]]
    defaults = {"kind": "rule" if "rule" in data else "prompt", "score_type": "binary"}
    spec = shaped(defaults | data, Spec)
    check_scale(spec)
    if spec.kind == "prompt":
        _check_prompt(spec)
    else:
        _check_rule(spec)
    return spec if spec.has_pass_rule else structs.replace(spec, pass_values=_obvious_pass_values(spec))


def revise_spec(spec: Spec, changes: dict[str, Any]) -> Spec:
    """`spec` with `changes`, less whatever they leave without meaning. None clears an option."""
    dropped: set[str] = set()
    if changes.get("score_type", spec.score_type) != spec.score_type:
        dropped |= SCALE_KEYS
    if changes.get("kind", spec.kind) != spec.kind:
        dropped |= KIND_KEYS
    kept = {key: value for key, value in spec.as_dict().items() if key not in dropped}
    if "pass_values" in kept and "pass_values" not in changes:
        choices = parse_spec(kept | changes | {"pass_values": None}).choices
        kept["pass_values"] = [value for value in spec.pass_values if value in choices]
    return parse_spec(kept | changes)


def _obvious_pass_values(spec: Spec) -> tuple[bool | str, ...]:
    if spec.score_type == "binary":
        return (True,)
    # The Python SDK sends a binary judge as these two categories.
    names = {category.name.casefold(): category.name for category in spec.categories}
    return (names["pass"],) if names.keys() == {"pass", "fail"} else ()


def _check_prompt(spec: Spec) -> None:
    if spec.rule:
        raise Refusal("A prompt judge takes no rule.")
    if not spec.prompt.strip():
        raise Refusal("A prompt judge needs a prompt.")
    if len(spec.prompt) > limits.PROMPT_LENGTH:
        raise Refusal(f"The prompt is longer than {limits.PROMPT_LENGTH:,} characters.")


def _check_rule(spec: Spec) -> None:
    rule = spec.rule
    if rule is None or spec.prompt or spec.model or spec.effort:
        raise Refusal("A rule judge takes a rule, and no prompt, model or effort.")
    if not placeholders.names_in(rule.text):
        raise Refusal("The text that a rule reads needs a placeholder, such as {{trace.output}} or {{answer}}.")
    if rule.type != "value" and spec.score_type != "binary":
        raise Refusal(f"The rule {rule.type!r} answers Yes or No, so its scale is binary.")
    if rule.type in ("contains", "regex") and not rule.expected:
        raise Refusal(f"The rule {rule.type!r} needs an expected text.")
    if rule.type == "regex":
        try:
            regex.compile(rule.expected)
        except (regex.error, RecursionError, OverflowError) as error:
            raise Refusal(f"The regular expression is not valid: {error}.") from None
