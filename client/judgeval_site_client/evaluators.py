"""Plain functions that score an attempt in your own process."""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

Function = TypeVar("Function", bound=Callable[..., Any])
ARGUMENTS = ("input", "output", "expected", "example")


def evaluator(name: str | None = None, **scale: Any) -> Callable[[Function], Function]:
    """Gives a function a name or a scale: `min`, `max` and `pass_min`, or `categories` and `pass_values`."""

    def describe(function: Function) -> Function:
        score_type = "categorical" if "categories" in scale else "numeric" if "max" in scale else None
        function.__dict__.update(judge_name=name, judge_scale={"score_type": score_type, **scale} if scale else None)
        return function

    return describe


class Evaluator:
    """Without a scale of its own it answers True or False or, if annotated `-> float`, from 0 to 1."""

    def __init__(self, function: Callable[..., Any]) -> None:
        signature = inspect.signature(function)
        self.function, self.name = function, getattr(function, "judge_name", None) or function.__name__
        is_numeric = "float" in str(signature.return_annotation)
        usual: dict[str, Any] = {"score_type": "numeric", "min": 0, "max": 1} if is_numeric else {}
        self.scale: dict[str, Any] = getattr(function, "judge_scale", None) or usual
        self.wants = [name for name in signature.parameters if name in ARGUMENTS]
        if unknown := [
            name for name, each in signature.parameters.items() if name not in ARGUMENTS and each.default is each.empty
        ]:
            raise ValueError(
                f"The evaluator {self.name} asks for {unknown[0]!r}. It can ask for {', '.join(ARGUMENTS)}."
            )

    def arguments(self, given: dict[str, Any], output: Any, fields: dict[str, Any]) -> dict[str, Any]:
        if "expected" in self.wants and "expected" not in fields:
            raise LookupError("The example has no field named expected. Ask for `example` to get every field.")
        known = {"input": given, "output": output, "expected": fields.get("expected"), "example": fields}
        return {name: known[name] for name in self.wants}
