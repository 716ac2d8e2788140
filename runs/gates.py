"""Whether a run is good enough to ship."""

from typing import Annotated, Any

import msgspec
from msgspec import Meta, Struct

from judgeval_site.shapes import shaped
from judgeval_site.template_helpers import percent
from runs.models import Run
from runs.states import Status


class Gate(Struct, forbid_unknown_fields=True, omit_defaults=True):
    min_pass_rate: Annotated[float, Meta(ge=0, le=1)] | None = None


class Decision(Struct):
    outcome: str
    reason: str


def checked_gate(gate: Any) -> dict[str, Any]:
    return msgspec.to_builtins(shaped(gate or {}, Gate))


def decide(run: Run) -> Decision:
    gate, attempts = shaped(run.gate, Gate), run.totals.attempts
    if run.status != Status.COMPLETED:
        return Decision("incomplete", f"The run has not completed: its status is {run.status}.")
    if errors := run.totals.counts["error"]:
        return Decision("incomplete", f"{errors:,} of the scores ended in an error.")
    if gate.min_pass_rate is None:
        return Decision("inconclusive", "The gate has no criteria.")
    # Over all attempts, because one that no judge applied to did not pass.
    rate = attempts["passed"] / attempts["total"]
    figures = f"{attempts['passed']:,} of {attempts['total']:,} attempts passed ({percent(rate)})"
    outcome = "pass" if rate >= gate.min_pass_rate else "fail"
    return Decision(outcome, f"{figures}, and the gate asks for {percent(gate.min_pass_rate)}.")
