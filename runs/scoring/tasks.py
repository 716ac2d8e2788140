"""What the cluster and its supervisor call. Score rows are the queue: a task only wakes a worker."""

import asyncio
import os
import socket
import time
from collections.abc import Callable

from django_q.brokers import get_broker

from datasets.traces.prices import Usage, cost_of
from judges.models import Protocol
from judges.providers.choosing import DEFAULT_MODELS, providers
from judgeval_site.supervisor import draining
from runs.models import Run
from runs.reporting import halt_silent_runs
from runs.scoring.seats import take_seat
from runs.scoring.waking import wake_a_worker
from runs.scoring.worker import ScoringWorker
from runs.states import ACTIVE


def score(seats: int = 1) -> None:
    """Scores until no run is active. Safe to deliver twice."""

    # Looking again after leaving the seat catches a run whose own wake found it still taken.
    while not draining.value and _runs_are_active() and (seat := take_seat(_cluster(), seats)):
        with ScoringWorker(seat) as worker:
            worker.work()


def see_through(run: Run, meanwhile: Callable[[Run], None]) -> Run:
    """Waits in a task for `run` to end. It scores if no other worker does, since all of them may be waiting."""

    def is_active() -> bool:
        nonlocal run
        run = Run.objects.get(pk=run.pk)
        meanwhile(run)
        return run.is_active

    while is_active():
        if not draining.value and (seat := take_seat(_cluster(), 1)):
            with ScoringWorker(seat) as worker:
                worker.work(is_active)
        else:
            time.sleep(0.2)
    return run


def _cluster() -> str:
    return f"{socket.gethostname()}:{os.getppid()}"


def sweep() -> None:
    """Gets runs going again after a worker died or a wake was lost, and lets idle clusters join in."""
    halt_silent_runs()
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
