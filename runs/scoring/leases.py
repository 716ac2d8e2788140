"""Taking pending scores for a while. Whatever a dead worker held comes due again by itself."""

import time
from collections.abc import Iterable

from django.db import transaction

from judges.models import Provider
from judgeval_site import bulk
from runs.models import Run, Score
from runs.scoring.seats import LEASE_SECONDS

IDS_PER_QUERY = 5000


@transaction.atomic
def lease_scores(token: str, run: Run, provider: Provider | None, count: int) -> list[int]:
    now = time.time()
    # PostgreSQL does not take a null provider as a constant, and would sort all that is due unless it is in the order.
    order = ("provider_id", "due_at", "attempt_id")
    due = Score.objects.filter(run=run, provider=provider, due_at__lte=now).order_by(*order)
    ids = list(due.select_for_update(skip_locked=True, no_key=True).values_list("pk", flat=True)[:count])
    Score.objects.filter(pk__in=ids).update(lease=token, due_at=now + LEASE_SECONDS, cause="")
    return ids


def renew(token: str, ids: Iterable[int]) -> None:
    _update_held(token, ids, due_at=time.time() + LEASE_SECONDS)


def release(token: str, ids: Iterable[int], delay: float = 0, cause: str = "") -> None:
    _update_held(token, ids, lease="", due_at=time.time() + delay if delay else 0, cause=cause)


def _update_held(token: str, ids: Iterable[int], **changes: object) -> None:
    for chunk in bulk.chunks(ids, IDS_PER_QUERY):
        with transaction.atomic():
            held = Score.objects.filter(pk__in=chunk, lease=token, due_at__isnull=False)
            # A row that another holds is being cancelled or taken over. Waiting for it could deadlock.
            free = held.select_for_update(skip_locked=True, no_key=True).values("pk")
            Score.objects.filter(pk__in=free).update(**changes)
