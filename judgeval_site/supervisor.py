"""Runs the web server and the worker cluster as one service."""

import ctypes
import gc
import logging
import multiprocessing
import os
import signal
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from uuid import uuid4

from django.conf import settings
from django.db import Error, connections
from django.urls import get_resolver
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
SWEEP_SECONDS = 2
RESTART_SECONDS = 1
DRAIN_SECONDS = 20
WEDGED_SECONDS = 15

# Shared with every forked worker, so that long tasks wind down on SIGTERM. No lock, so no kill can wedge it.
draining = multiprocessing.RawValue(ctypes.c_bool, False)


cluster_healthy_at = multiprocessing.RawValue(ctypes.c_double, 0)


class Service:
    """A forked child with a process group of its own, so that all it started can be ended with it."""

    def __init__(self, name: str, main: Callable[[], None], healthy_at: Any = None) -> None:
        self.healthy_at = healthy_at
        self.name = name
        self.main = main
        self.start()

    def start(self) -> None:
        connections.close_all()
        self.process = multiprocessing.get_context("fork").Process(target=self._run, args=[os.getpid()])
        self.process.start()
        self.started_at = time.monotonic()

    def restart_if_dead(self) -> None:
        if (
            self.healthy_at
            and time.monotonic() - max(self.healthy_at.value, self.started_at + WEDGED_SECONDS) > WEDGED_SECONDS
        ):
            logger.error("The %s has stopped taking work. Replacing it.", self.name)
            self.kill()
            self.process.join()
        if not self.process.is_alive() and time.monotonic() - self.started_at > RESTART_SECONDS:
            logger.error("The %s ended with status %s. Starting it again.", self.name, self.process.exitcode)
            self.kill()
            self.start()

    def kill(self) -> None:
        assert self.process.pid
        with suppress(ProcessLookupError):
            os.killpg(self.process.pid, signal.SIGKILL)

    def _run(self, supervisor_pid: int) -> None:
        os.setsid()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        threading.Thread(target=_die_with, args=[supervisor_pid], daemon=True).start()
        self.main()


def _die_with(supervisor_pid: int) -> None:
    while os.getppid() == supervisor_pid:
        time.sleep(WATCH_SECONDS)
    os.killpg(0, signal.SIGKILL)


def run_web(host: str, port: int) -> None:
    from granian import Granian
    from granian.constants import Interfaces
    from granian.log import LogLevels

    Granian(
        "judgeval_site.wsgi:application",
        address=host,
        port=port,
        interface=Interfaces.WSGI,
        websockets=False,
        workers=settings.WEB_PROCESSES,
        blocking_threads=settings.WEB_THREADS,
        blocking_threads_idle_timeout=600,
        backpressure=1024,
        log_level=LogLevels.error,
        workers_kill_timeout=DRAIN_SECONDS // 2,
    ).serve()


def run_cluster() -> None:
    from django_q.cluster import Sentinel

    os.nice(10)  # people wait for pages, so those get the processor first
    import_string(settings.WORKER_PRELOAD)()
    connections.close_all()
    gc.freeze()
    stop, started = multiprocessing.Event(), multiprocessing.Event()
    sentinel = Sentinel(stop, started, uuid4(), start=False)
    threading.Thread(target=_beat, args=[sentinel, stop], daemon=True).start()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    sentinel.start()


def _beat(sentinel: Any, stop: Any) -> None:
    """A worker that is killed while it holds the queue's lock leaves the others idle for good, with tasks waiting."""
    while not draining.value:
        is_any_idle = any(worker.timer.value == -1 for worker in list(sentinel.pool))
        if not is_any_idle or sentinel.task_queue.empty():
            cluster_healthy_at.value = time.monotonic()
        time.sleep(WATCH_SECONDS)
    stop.set()


def _note_heartbeat() -> None:
    from judgeval_site.projects.models import Heartbeat

    if time.monotonic() - cluster_healthy_at.value < SWEEP_SECONDS:
        Heartbeat(f"{socket.gethostname()}:{os.getpid()}", time.time()).save()
        Heartbeat.objects.filter(at__lt=time.time() - WEDGED_SECONDS).delete()


def supervise(*, address: tuple[str, int] | None, workers: bool) -> None:
    """Keeps the services running until SIGTERM or SIGINT, then lets them finish what they hold."""

    def begin_draining(*signal_details: object) -> None:
        draining.value = True

    signal.signal(signal.SIGTERM, begin_draining)
    signal.signal(signal.SIGINT, begin_draining)
    # Whatever is imported before the fork is shared by every process.
    get_resolver().url_patterns  # noqa: B018
    gc.freeze()
    # By default the collector walks a large run's rows over and over while they are being read.
    gc.set_threshold(50_000)
    services = []
    if address:
        services.append(Service("web server", lambda: run_web(*address)))
    if workers:
        services.append(Service("worker cluster", run_cluster, cluster_healthy_at))
    try:
        _watch(services, [import_string(name) for name in settings.WORKER_SWEEPS if workers])
    finally:
        _stop(services)


def _watch(services: list[Service], sweeps: list[Callable[[], None]]) -> None:
    next_sweep = 0.0
    while not draining.value:
        for service in services:
            service.restart_if_dead()
        if time.monotonic() >= next_sweep:
            next_sweep = time.monotonic() + SWEEP_SECONDS
            try:
                for sweep in [_note_heartbeat, *sweeps]:
                    sweep()
            except Error as error:
                logger.warning("The database did not answer: %s", error)
                connections.close_all()
        time.sleep(WATCH_SECONDS)


def _stop(services: list[Service]) -> None:
    deadline = time.monotonic() + DRAIN_SECONDS
    for service in services:
        service.process.terminate()
    for service in services:
        service.process.join(max(0, deadline - time.monotonic()))
        service.kill()
