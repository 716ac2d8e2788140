"""One limit on concurrent calls for each provider, and one back-off, kept by all workers together."""

import math
import time
from collections.abc import Collection

from django.db import transaction

from judges.models import Provider
from judgeval_site.fields import storable
from runs.models import Worker
from runs.scoring.seats import LEASE_SECONDS, lock_workers
from runs.scoring.window import Window

FIRST_PAUSE_SECONDS = 1.0
LONGEST_OWN_PAUSE_SECONDS = 30
# A rate limit that lets nothing through for this long ends the run, resumably.
GIVE_UP_SECONDS = 900.0
GROWTH_PER_REPLY = 0.25
SHARED_STATE = ["lowered_limit", "paused_until", "throttled_since", "last_trouble"]


@transaction.atomic
def share_providers(seat: Worker, windows: Collection[Window]) -> None:
    """Reports what each window met, gives it its share of the limit, and renews the seat."""
    lock_workers()
    now = time.time()
    others = list(Worker.objects.filter(expires_at__gt=now).exclude(pk=seat.pk))
    providers = Provider.objects.in_bulk([window.provider.pk for window in windows])
    seat.wanted, seat.held = {}, {}
    for window in windows:
        provider = providers[window.provider.pk]
        before = [getattr(provider, name) for name in SHARED_STATE]
        _apply_news(provider, window, now)
        if before != [getattr(provider, name) for name in SHARED_STATE]:
            provider.save(update_fields=SHARED_STATE)
        limit = provider.limit_now
        seat.wanted[provider.name] = min(limit, len(window.queue) + len(window.calls))
        window.paused_until = provider.paused_until
        window.slots = _share(seat, others, provider.name, limit, now)
        seat.held[provider.name] = max(window.slots, len(window.calls))
    seat.expires_at = now + LEASE_SECONDS
    seat.save()


def _apply_news(provider: Provider, window: Window, now: float) -> None:
    limit = provider.lowered_limit or provider.concurrency
    if window.replies:
        provider.throttled_since = None
    if throttle := window.throttle:
        if now - provider.paused_until > GIVE_UP_SECONDS:
            provider.throttled_since = None  # left from some earlier run
        since = provider.throttled_since = provider.throttled_since or now
        # Calls that were in flight when a pause began belong to the same burst, and lower nothing.
        if now >= provider.paused_until:
            provider.lowered_limit = max(1, limit // 2)
        own_pause = min(max(FIRST_PAUSE_SECONDS, now - since), LONGEST_OWN_PAUSE_SECONDS)
        pause = max(throttle.retry_after or own_pause, FIRST_PAUSE_SECONDS / 10)
        provider.last_trouble = storable(str(throttle))
        if now + pause - since <= GIVE_UP_SECONDS:
            provider.paused_until = max(provider.paused_until, now + pause)
        else:
            provider.throttled_since = None
            window.halt_all(f"The rate limit of the provider {provider} did not lift in time. {throttle}")
    elif window.trouble:
        provider.last_trouble = storable(window.trouble)
    elif window.replies and now >= provider.paused_until:
        grown = limit + math.ceil(window.replies * GROWTH_PER_REPLY)
        provider.lowered_limit = grown if grown < provider.concurrency else None
        provider.last_trouble = ""
    window.replies, window.throttle, window.trouble = 0, None, ""


def _share(seat: Worker, others: list[Worker], name: str, limit: int, now: float) -> int:
    rivals = [other for other in others if other.wanted.get(name)]
    even, spare = divmod(limit, len(rivals) + 1)
    # The remainder goes round by the second, so that no worker starves under a limit smaller than their number.
    rank = sum(other.pk < seat.pk for other in rivals)
    fair = even + ((rank + int(now)) % (len(rivals) + 1) < spare)
    unwanted = limit - sum(other.wanted[name] for other in rivals)
    free = limit - sum(other.held.get(name, 0) for other in others)
    return max(0, min(seat.wanted[name], max(fair, unwanted), free))
