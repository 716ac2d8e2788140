"""A run's running totals. They are kept with the run, so that showing them costs the same at any size."""

from typing import Any

from msgspec import Struct

from judges.scales import value_label
from runs.states import Outcome, ScoreState
from runs.statistics import Moments


def bump(counts: dict[str, int], key: str, by: int = 1) -> None:
    counts[str(key)] = counts.get(key, 0) + by


class Tally(Struct):
    """One judge version's scores."""

    states: dict[str, int] = {}
    values: dict[str, int] = {}  # by label; numbers are summed instead
    passed: int = 0
    failed: int = 0
    failed_agents: int = 0
    sum: float = 0
    sum_of_squares: float = 0
    # Of the examples' own means. Set when a run with repetitions completes.
    passes: Moments | None = None
    numbers: Moments | None = None

    def add(self, state: str, value: Any, passed: bool | None, count: int = 1) -> None:
        bump(self.states, state, count)
        self.passed += count * (passed is True)
        self.failed += count * (passed is False)
        self.failed_agents += count * (passed is False and value is None)
        if type(value) in (int, float):
            self.sum += count * value
            self.sum_of_squares += count * float(value) ** 2
        elif value is not None:
            bump(self.values, value_label(value), count)


class Spending(Struct):
    calls: int = 0
    reused: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    known_cost: float = 0
    unpriced_calls: int = 0

    @property
    def cost(self) -> float | None:
        return None if self.unpriced_calls else self.known_cost


class Totals(Struct):
    judges: dict[int, Tally]
    outcomes: dict[str, int]
    spending: Spending
    passes: Moments | None = None

    @property
    def counts(self) -> dict[str, int]:
        tallies = self.judges.values()
        counts = {state: sum(tally.states.get(state, 0) for tally in tallies) for state in ScoreState.values}
        return {"total": sum(counts.values()), **counts}

    @property
    def attempts(self) -> dict[str, int]:
        counts = {outcome: self.outcomes.get(outcome, 0) for outcome in Outcome.values}
        return {"total": sum(counts.values()), **counts}
