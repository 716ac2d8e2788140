"""Which workers are scoring now. Their number is capped in each cluster, so one stays free for other tasks."""

import secrets
import time

from django.conf import settings
from django.db import connection, transaction

from runs.models import Worker

LEASE_SECONDS = 10.0
ADVISORY_LOCK = 0x4A56_5357


def lock_workers() -> None:
    """Until the transaction ends. On SQLite, every transaction already excludes other writers."""
    if connection.vendor == "postgresql":
        connection.cursor().execute("SELECT pg_advisory_xact_lock(%s)", [ADVISORY_LOCK])


@transaction.atomic
def take_seat(cluster: str, seats: int) -> Worker | None:
    lock_workers()
    now = time.time()
    Worker.objects.filter(expires_at__lt=now).delete()
    if Worker.objects.filter(cluster=cluster).count() >= seats:
        return None
    return Worker.objects.create(token=secrets.token_hex(16), cluster=cluster, expires_at=now + LEASE_SECONDS)


def has_free_seat(beside: Worker) -> bool:
    seated = Worker.objects.filter(cluster=beside.cluster, expires_at__gt=time.time())
    return seated.count() < settings.SCORING_PROCESSES
