from collections.abc import Callable
from typing import Any, TypeVar

import msgspec

from runs.models import Memo, Run

Kept = TypeVar("Kept")


def remembered(run: Run, name: str, shape: type[Kept], work_out: Callable[[], Kept], *depends_on: Any) -> Kept:
    """Worked out once, and again only when the run or `depends_on` has changed."""
    if run.is_active:
        return work_out()
    stamp = repr((run.sequence, *depends_on))
    if data := Memo.objects.filter(run=run, name=name, stamp=stamp).values_list("data", flat=True).first():
        return msgspec.msgpack.decode(data, type=shape)
    value = work_out()
    memo = Memo(run=run, name=name, stamp=stamp, data=msgspec.msgpack.encode(value))
    Memo.objects.bulk_create(
        [memo], update_conflicts=True, unique_fields=["run", "name"], update_fields=["stamp", "data"]
    )
    return value
