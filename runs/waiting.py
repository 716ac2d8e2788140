"""Waiting for a run, and why it is making no progress."""

import math
import threading
import time

from django.conf import settings
from django.utils import timezone

from runs.lookup import find_run
from runs.models import Run, Worker
from runs.states import ACTIVE, AWAITING_TRACE

# A shorter silence is ordinary.
PATIENCE_SECONDS = 3
HOLD_SECONDS = 1.0
HOLD_STEP_SECONDS = 0.02
# Each held request takes a thread, and most must stay free.
holding = threading.BoundedSemaphore(settings.WEB_THREADS // 4)


def after_a_moment(run: Run) -> Run:
    """The run as soon as it has ended, or as it stands after a short wait."""
    if not (run.is_active and holding.acquire(blocking=False)):
        return run
    try:
        deadline = time.monotonic() + HOLD_SECONDS
        is_active = Run.objects.filter(pk=run.pk, status__in=ACTIVE).exists
        while time.monotonic() < deadline and is_active():
            time.sleep(HOLD_STEP_SECONDS)
    finally:
        holding.release()
    return find_run(run.project, str(run.pk))


def waiting_reason(run: Run) -> str | None:
    if not run.is_active:
        return None
    now = time.time()
    providers = {v.provider for v in run.judge_versions if v.provider and run.totals.judges[v.pk].states.get("pending")}
    silence = (timezone.now() - run.changed_at).total_seconds()
    if silence > PATIENCE_SECONDS and not Worker.objects.filter(expires_at__gt=now).exists():
        return "No worker is running. Start one with `serve`, or with `serve --no-web` beside a web server."
    for provider in providers:
        if provider.paused_until > now:
            wait = math.ceil(provider.paused_until - now)
            return f"The provider {provider} set a rate limit. Calls resume in {wait} s. ({provider.last_trouble})"
    if silence <= PATIENCE_SECONDS:
        return None
    if run.is_open and not run.scores.filter(due_at__isnull=False).exists():
        return "The run is open, and its client has reported nothing new. Sealing it ends what is left as missing."
    if run.scores.filter(due_at__gt=0, cause=AWAITING_TRACE).exists():
        return f"Some traces have not arrived yet. After {settings.TRACE_WAIT_SECONDS:g} s they count as missing."
    for provider in providers:
        trouble = f" Retrying after: {provider.last_trouble}" if provider.last_trouble else ""
        return f"The provider {provider} has given no reply for {silence:.0f} s.{trouble}"
    return "A worker stopped in mid-work. Another takes over its rows within a few seconds."
