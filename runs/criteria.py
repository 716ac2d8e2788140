"""What a config asks of an attempt, and of a run."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from judges.models import JudgeVersion
from judgeval_site.errors import Refusal
from judgeval_site.facets import parse_facet
from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import percent

Share = Annotated[float, Meta(ge=0, le=1)]
Ceiling = Annotated[float, Meta(ge=0)]


class _Strict(Struct, forbid_unknown_fields=True, omit_defaults=True):
    pass


class PassCondition(_Strict):
    require: Literal["all", "any"] = "all"
    judges: list[str] = []  # those that count; by default, all that have a pass rule


class Threshold(_Strict):
    min_pass_rate: Share | None = None
    min_mean: float | None = None
    max_mean: float | None = None
    min_corrected_rate: Share | None = None  # needs a spot-check of the run

    @property
    def in_words(self) -> str:
        words = {
            f"a pass rate of at least {percent(self.min_pass_rate)}": self.min_pass_rate,
            f"a corrected rate of at least {percent(self.min_corrected_rate)}": self.min_corrected_rate,
            f"a mean of at least {self.min_mean}": self.min_mean,
            f"a mean of at most {self.max_mean}": self.max_mean,
        }
        return " and ".join(text for text, limit in words.items() if limit is not None)


class Gate(_Strict):
    min_pass_rate: Share | None = None
    judges: dict[str, Threshold] = {}
    must_pass: list[str] = []  # ids of examples
    must_pass_where: str = ""  # metadata, as key=value
    max_mean_cost: Ceiling | None = None  # the agent's, in dollars an attempt
    max_p95_seconds: Ceiling | None = None
    no_regression: bool = False
    tolerated_drop: Share = 0.02
    inconclusive_blocks: bool = True

    @property
    def in_words(self) -> list[str]:
        words = {
            f"At least {percent(self.min_pass_rate)} of attempts pass.": self.min_pass_rate is not None,
            **{f"{name} has {each.in_words}.": each.in_words for name, each in self.judges.items()},
            f"These examples pass: {', '.join(self.must_pass)}.": self.must_pass,
            f"Every example with {self.must_pass_where} passes.": self.must_pass_where,
            f"An attempt costs at most ${self.max_mean_cost} on average.": self.max_mean_cost is not None,
            f"95% of attempts take at most {self.max_p95_seconds} s.": self.max_p95_seconds is not None,
            f"No judge drops by more than {100 * self.tolerated_drop:g} points.": self.no_regression,
        }
        return [text for text, applies in words.items() if applies]


def checked_criteria(versions: Sequence[JudgeVersion], gate: Any, pass_condition: Any) -> tuple[dict, dict]:
    """Both as they are stored."""
    gate, condition = shaped(gate or {}, Gate), shaped(pass_condition or {}, PassCondition)
    specs = {version.judge.name: version.spec for version in versions}
    if unknown := [name for name in [*gate.judges, *condition.judges] if name not in specs]:
        raise Refusal(f"The gate or the pass condition names {unknown[0]!r}, which is not among the config's judges.")
    by_rate = [
        name for name, each in gate.judges.items() if (each.min_pass_rate, each.min_corrected_rate) != (None, None)
    ]
    if ruleless := [name for name in [*by_rate, *condition.judges] if not specs[name].has_pass_rule]:
        raise Refusal(f"The judge {ruleless[0]!r} does not say what passes. Give it a pass rule.")
    by_mean = [name for name, each in gate.judges.items() if (each.min_mean, each.max_mean) != (None, None)]
    if wordy := [name for name in by_mean if specs[name].score_type != "numeric"]:
        raise Refusal(f"The judge {wordy[0]!r} gives no numbers, so it has no mean.")
    needs_passes = gate.min_pass_rate is not None or gate.must_pass or gate.must_pass_where or gate.no_regression
    if needs_passes and not any(spec.has_pass_rule for spec in specs.values()):
        raise Refusal("None of these judges says what passes, so they cannot gate. Give one a pass rule.")
    if gate.must_pass_where:
        parse_facet(gate.must_pass_where)
    return msgspec.to_builtins(gate), msgspec.to_builtins(condition)
