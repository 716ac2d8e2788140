"""The values that a judge can give, and which of them pass."""

import math
from contextlib import suppress
from typing import Any, Literal

from msgspec import Struct

from judges.verdicts import Cause, NoVerdict, Value
from judgeval_site import jsontext, limits
from judgeval_site.errors import Refusal

STEP_TOLERANCE = 1e-9
LARGEST_BOUND = 10**15
BINARY_WORDS = {"yes": True, "true": True, "no": False, "false": False}


class Category(Struct, frozen=True, forbid_unknown_fields=True):
    name: str
    description: str = ""


class Scale(Struct, frozen=True, kw_only=True, omit_defaults=True, forbid_unknown_fields=True):
    score_type: Literal["binary", "numeric", "categorical"]
    categories: tuple[Category, ...] = ()
    ordered: bool = False
    min: int | float | None = None
    max: int | float | None = None
    step: int | float | None = None
    pass_values: tuple[bool | str, ...] = ()
    pass_min: int | float | None = None
    pass_max: int | float | None = None

    @property
    def bounds(self) -> tuple[float, float]:
        assert self.min is not None and self.max is not None
        return self.min, self.max

    @property
    def choices(self) -> list[Value]:
        """Every value in order, or none where there are too many to list."""
        if self.score_type == "binary":
            return [True, False]
        if self.score_type == "categorical":
            return [category.name for category in self.categories]
        low, high = self.bounds
        if not self.step or (high - low) / self.step > limits.CATEGORIES:
            return []
        count = math.floor((high - low) / self.step + STEP_TOLERANCE) + 1
        return [round(low + index * self.step, 10) for index in range(count)]

    @property
    def scale_key(self) -> tuple:
        """Equal for scales whose values can be compared. What passes is no part of it."""
        return (
            self.score_type,
            tuple(each.name for each in self.categories),
            self.ordered,
            self.min,
            self.max,
            self.step,
        )

    @property
    def has_pass_rule(self) -> bool:
        return bool(self.pass_values) or self.pass_min is not None or self.pass_max is not None

    @property
    def scale_in_words(self) -> str:
        if self.score_type != "numeric":
            return " / ".join(map(value_label, self.choices))
        return f"{self.min} to {self.max}" + (f", in steps of {self.step}" if self.step else "")

    @property
    def pass_rule_in_words(self) -> str:
        ends = (("at least", self.pass_min), ("at most", self.pass_max))
        range_words = " and ".join(f"{words} {end}" for words, end in ends if end is not None)
        return " or ".join(map(value_label, self.pass_values)) or range_words

    def passes(self, value: Any) -> bool | None:
        if not self.has_pass_rule:
            return None
        if self.score_type != "numeric":
            return value in self.pass_values
        too_low = self.pass_min is not None and value < self.pass_min
        return not (too_low or (self.pass_max is not None and value > self.pass_max))

    def checked(self, value: Any) -> Value:
        """`value` if it is on the scale. Nothing is clamped, rounded or guessed."""
        if self.score_type == "numeric":
            if type(value) in (int, float) and self._is_in_range(value):
                return value
        elif type(value) in (bool, str) and value in self.choices:
            return value
        shown = jsontext.dumps(value)[:100]
        raise NoVerdict(Cause.BAD_VERDICT, f"The value {shown} is not on the scale ({self.scale_in_words}).")

    def read(self, value: Any) -> Value:
        """Like `checked`, for a value that may be written as text: "yes", "3", or a category in any case."""
        if isinstance(value, str) and value not in self.choices:
            word = value.strip().casefold()
            if self.score_type == "binary":
                value = BINARY_WORDS.get(word, value)
            elif self.score_type == "categorical":
                value = next((each.name for each in self.categories if each.name.casefold() == word), value)
            else:
                with suppress(ValueError):
                    value = float(word) if math.isfinite(float(word)) else value
        return self.checked(value)

    def _is_in_range(self, value: float) -> bool:
        low, high = self.bounds
        if not low <= value <= high:
            return False
        steps = (value - low) / self.step if self.step else 0
        return math.isfinite(steps) and abs(steps - round(steps)) <= STEP_TOLERANCE * (1 + steps)


def value_label(value: Value) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    return value if isinstance(value, str) else str(value).removesuffix(".0")


def check_scale(scale: Scale) -> None:
    numeric_options = (scale.min, scale.max, scale.step, scale.pass_min, scale.pass_max)
    if scale.score_type != "numeric" and any(option is not None for option in numeric_options):
        raise Refusal("Only a numeric judge takes min, max, step, pass_min or pass_max.")
    if scale.score_type != "categorical" and (scale.categories or scale.ordered):
        raise Refusal("Only a categorical judge takes categories.")
    if scale.score_type == "numeric":
        _check_range(scale)
    elif scale.score_type == "categorical":
        _check_categories(scale)
    for value in scale.pass_values:
        if scale.score_type == "numeric" or value not in scale.choices:
            raise Refusal(f"The passing value {value!r} is not a choice on the scale ({scale.scale_in_words}).")


def _check_range(scale: Scale) -> None:
    if scale.min is None or scale.max is None or not -LARGEST_BOUND <= scale.min < scale.max <= LARGEST_BOUND:
        raise Refusal("A numeric judge needs a min, and a max above it.")
    if scale.step is not None and not 0 < scale.step <= scale.max - scale.min:
        raise Refusal("The step must be above 0, and no more than the distance from min to max.")
    lowest = scale.min if scale.pass_min is None else scale.pass_min
    highest = scale.max if scale.pass_max is None else scale.pass_max
    if not scale.min <= lowest <= highest <= scale.max:
        raise Refusal(f"The passing range must lie within {scale.min} to {scale.max}.")


def _check_categories(scale: Scale) -> None:
    names = [category.name for category in scale.categories]
    if not 2 <= len(names) <= limits.CATEGORIES:
        raise Refusal(f"A categorical judge needs 2 to {limits.CATEGORIES} categories.")
    if not all(name.strip() and name.isprintable() and len(name) <= limits.NAME_LENGTH for name in names):
        raise Refusal(f"A category's name is 1 to {limits.NAME_LENGTH} printable characters.")
    if len({name.strip().casefold() for name in names}) < len(names):
        raise Refusal("Two categories have the same name.")
