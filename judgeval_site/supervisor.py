"""Runs the web server and the worker cluster as one service."""

import ctypes
import gc
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from django.conf import settings
from django.db import DatabaseError, connections
from django.urls import get_resolver
from django.utils.module_loading import import_string

logger = logging.getLogger(__name__)

WATCH_SECONDS = 0.2
SWEEP_SECONDS = 2
RESTART_SECONDS = 1
DRAIN_SECONDS = 20

# Shared with every forked worker, so that long tasks wind down on SIGTERM. No lock, so no kill can wedge it.
draining = multiprocessing.RawValue(ctypes.c_bool, False)


class Service:
    """A forked child with a process group of its own, so that all it started can be ended with it."""

    def __init__(self, name: str, main: Callable[[], None]) -> None:
        self.name = name
        self.main = main
        self.start()

    def start(self) -> None:
        connections.close_all()
        self.process = multiprocessing.get_context("fork").Process(target=self._run, args=[os.getpid()])
        self.process.start()
        self.started_at = time.monotonic()

    def restart_if_dead(self) -> None:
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
    from django_q.cluster import Cluster

    import_string(settings.WORKER_PRELOAD)()
    connections.close_all()
    gc.freeze()
    cluster = Cluster()
    cluster.start()
    cluster.sentinel.join()


def supervise(*, address: tuple[str, int] | None, workers: bool) -> None:
    """Keeps the services running until SIGTERM or SIGINT, then lets them finish what they hold."""

    def begin_draining(*signal_details: object) -> None:
        draining.value = True

    signal.signal(signal.SIGTERM, begin_draining)
    signal.signal(signal.SIGINT, begin_draining)
    # Whatever is imported before the fork is shared by every process.
    get_resolver().url_patterns  # noqa: B018
    gc.freeze()
    services = []
    if address:
        services.append(Service("web server", lambda: run_web(*address)))
    if workers:
        services.append(Service("worker cluster", run_cluster))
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
                for sweep in sweeps:
                    sweep()
            except DatabaseError as error:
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
