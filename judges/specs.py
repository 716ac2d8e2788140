"""All that a judge version says, as plain data. REST, the admin and the database hold this one shape."""

import ast
from collections.abc import Collection
from functools import cached_property
from typing import Any, Literal

from msgspec import Struct, structs, to_builtins

from judges import placeholders
from judges.rules import ON_SETS, Rule, check_rule
from judges.scales import Scale, check_scale
from judges.verdicts import NoVerdict
from judgeval_site import limits
from judgeval_site.errors import Refusal
from judgeval_site.shapes import shaped

Kind = Literal["prompt", "rule", "code", "external"]
Effort = Literal["", "low", "medium", "high", "xhigh", "max"]
SCALE_KEYS = set(Scale.__struct_fields__)
KEYS_BY_KIND = {
    "prompt": {"prompt", "model", "effort", "few_shots", "pairwise", "focus"},
    "rule": {"rule", "focus"},
    "code": {"code", "focus"},
    "external": set(),
}
KIND_KEYS = set().union(*KEYS_BY_KIND.values())


class FewShot(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A worked case shown to the model. Where it came from keeps it out of held-out figures."""

    text: str
    value: bool | int | float | str
    reason: str = ""
    example_id: str = ""


class Spec(Scale, frozen=True, kw_only=True, dict=True):
    kind: Kind
    prompt: str = ""
    model: str = ""
    effort: Effort = ""
    few_shots: tuple[FewShot, ...] = ()
    # Two placeholders to compare in both orders. The categories are then: the first wins, the second wins, a tie.
    pairwise: tuple[str, ...] = ()
    focus: str = ""  # the name of the one step or sub-agent to judge
    rule: Rule | None = None
    code: str = ""

    @cached_property
    def placeholders(self) -> list[str]:
        return self.rule.placeholders if self.rule else placeholders.names_in(self.prompt)

    @cached_property
    def fields_read(self) -> list[str]:
        return [name for name in self.placeholders if name not in placeholders.TRACE_PARTS]

    @cached_property
    def reads_trace(self) -> bool:
        if self.rule:
            return bool(self.focus) or not self.rule.reads_text or self.fields_read != self.placeholders
        return self.kind != "external"

    @property
    def reads_a_verdict(self) -> bool:
        return self.rule is not None and self.rule.type == "value"

    def fields_missing_from(self, declared: Collection[str]) -> list[str]:
        return [name for name in self.fields_read if name not in declared]

    def as_dict(self) -> dict[str, Any]:
        return to_builtins(self)


def parse_spec(data: dict[str, Any]) -> Spec:
    """A checked spec. A category may be given by its name alone."""
    data = {key: value for key, value in data.items() if value is not None}
    if isinstance(data.get("categories"), list | tuple):
        data["categories"] = [{"name": each} if isinstance(each, str) else each for each in data["categories"]]
    defaults: dict[str, Any] = {
        "kind": next((key for key in ("rule", "code") if key in data), "prompt"),
        "score_type": "binary",
    }
    if isinstance(data.get("rule"), dict) and data["rule"].get("type") in ON_SETS:
        defaults |= {"score_type": "numeric", "min": 0, "max": 1}
    spec = shaped(defaults | data, Spec)
    check_scale(spec)
    if strays := sorted(key for key in KIND_KEYS - KEYS_BY_KIND[spec.kind] if getattr(spec, key)):
        raise Refusal(f"A judge of the kind {spec.kind!r} takes no {strays[0]}.")
    if spec.kind != "external" and not (spec.prompt.strip() or spec.code.strip() or spec.rule):
        raise Refusal(f"A {spec.kind} judge needs its {spec.kind}.")
    if (
        len(spec.prompt + spec.code) + sum(len(each.text + each.reason) for each in spec.few_shots)
        > limits.PROMPT_LENGTH
    ):
        raise Refusal(f"The {spec.kind} is longer than {limits.PROMPT_LENGTH:,} characters.")
    if spec.rule:
        check_rule(spec.rule, spec)
    elif spec.code:
        _check_code(spec.code)
    else:
        spec = _checked_prompt(spec)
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


def _checked_prompt(spec: Spec) -> Spec:
    if spec.pairwise and (len(set(spec.pairwise) & set(spec.placeholders)) != 2 or len(spec.pairwise) != 2):
        raise Refusal("A pairwise judge names two different placeholders of its prompt.")
    if spec.pairwise and len(spec.categories) != 3:
        raise Refusal("A pairwise judge has three categories: the first wins, the second wins, and a tie.")
    try:
        return structs.replace(
            spec, few_shots=tuple(structs.replace(each, value=spec.read(each.value)) for each in spec.few_shots)
        )
    except NoVerdict as fault:
        raise Refusal(f"A few-shot example is wrong. {fault}") from None


def _check_code(code: str) -> None:
    try:
        statements = ast.parse(code).body
    except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
        raise Refusal(f"The code is not valid Python: {error}.") from None
    if not any(isinstance(each, ast.FunctionDef) and each.name == "judge" for each in statements):
        raise Refusal("The code must define judge(example, trace).")
