"""What the cluster and its supervisor call. Score rows are the queue: a task only wakes a worker."""

import asyncio
import os
import socket

from django_q.brokers import get_broker

from datasets.traces.prices import Usage, cost_of
from judges.models import Protocol
from judges.providers.choosing import DEFAULT_MODELS, providers
from judgeval_site.supervisor import draining
from runs.models import Run
from runs.scoring.seats import take_seat
from runs.scoring.waking import wake_a_worker
from runs.scoring.worker import ScoringWorker
from runs.states import ACTIVE


def score(seats: int = 1) -> None:
    """Scores until no run is active. Safe to deliver twice."""
    cluster = f"{socket.gethostname()}:{os.getppid()}"
    # Looking again after leaving the seat catches a run whose own wake found it still taken.
    while not draining.value and _runs_are_active() and (seat := take_seat(cluster, seats)):
        with ScoringWorker(seat) as worker:
            worker.work()


def sweep() -> None:
    """Gets runs going again after a worker died or a wake was lost, and lets idle clusters join in."""
    if _runs_are_active() and not get_broker().queue_size():
        wake_a_worker()


def preload() -> None:
    """Loads the SDKs and the price list once, before the workers fork. It calls no provider."""
    for provider in providers().values():
        if provider.is_configured:
            asyncio.run(provider.connect().close())
            cost_of(Usage(0, 0), DEFAULT_MODELS[Protocol(provider.protocol)], provider.protocol)


def _runs_are_active() -> bool:
    return Run.objects.filter(status__in=ACTIVE).exists()
