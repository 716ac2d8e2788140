import random
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from typing import TypeVar

Item = TypeVar("Item")


def random_sample(items: Sequence[Item], size: int | None) -> list[Item]:
    """In random order. All of them, where there are no more than `size`."""
    return random.sample(items, min(size or len(items), len(items)))


def stratified_sample(items: Iterable[tuple[Item, Hashable]], size: int) -> list[Item]:
    """As many from each stratum as from any other, as far as each has them, so that rare ones are covered."""
    strata: dict[Hashable, list[Item]] = defaultdict(list)
    for item, stratum in items:
        strata[stratum].append(item)
    ranked = [
        (rank, random.random(), item)
        for members in strata.values()
        for rank, item in enumerate(random_sample(members, size))
    ]
    return [item for *_, item in sorted(ranked, key=lambda entry: entry[:2])[:size]]
