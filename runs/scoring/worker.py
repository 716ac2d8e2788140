"""The scoring loop.

It alternates between the event loop, where model calls slide along, and short spells of database work in bulk.
One thread does both, so nothing is locked in Python, and no call is ever made inside a transaction.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from typing import Self
from uuid import UUID

import uvloop
from django.conf import settings
from msgspec import Struct

from judges.kinds import rule
from judges.kinds.code import Sandbox, verdict_from
from judges.models import Provider
from judges.verdicts import Cause, NoVerdict, Verdict, focused
from judgeval_site.supervisor import DRAIN_SECONDS, draining
from runs.lifecycle import changing, halt_run
from runs.models import Run, Worker
from runs.scoring import leases
from runs.scoring.jobs import Job
from runs.scoring.preparing import prepare
from runs.scoring.recording import record
from runs.scoring.seats import LEASE_SECONDS, has_free_seat
from runs.scoring.throttling import share_providers
from runs.scoring.waking import wake_a_worker
from runs.scoring.window import Turns, Window
from runs.states import ACTIVE, AWAITING_TRACE, Status

TICK_SECONDS = 0.1
# How long to leave a lane that had nothing due, or a score whose trace is not in.
REST_SECONDS = 0.25
LANES_PER_TICK = 8
# Larger batches score a little faster, but replies wait while one is read, and on SQLite so do other writers.
BATCH = 250
BACKLOG_PER_SLOT = 3
SMALLEST_BACKLOG = 8
# A worker that computes for this share of the time asks for another to join it.
BUSY_SHARE = 0.7
BUSY_SECONDS = 0.3


class Lane(Struct, eq=False):
    """The scores of one run that one provider answers, or that need none."""

    run: Run
    provider: Provider | None
    next_turn: float = 0


class ScoringWorker:
    def __init__(self, seat: Worker) -> None:
        self.seat = seat
        self.loop = uvloop.new_event_loop()
        self.lanes: dict[UUID, list[Lane]] = {}
        self.local = Turns()
        self.sandbox = Sandbox()
        self.windows: dict[int, Window] = {}
        self.finished: list[Job] = []
        self.held: set[int] = set()
        self._interrupted = asyncio.Event()
        self._renewed_at = time.monotonic()
        self._load_sample = (time.monotonic(), time.process_time())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.loop.run_until_complete(self._hang_up())
        self.loop.close()
        self.sandbox.close()
        self._record()
        leases.release(self.seat.token, self.held)
        self.seat.delete()

    def work(self, is_wanted: Callable[[], bool] = lambda: True) -> None:
        while not draining.value and is_wanted() and self._follow_runs():
            self._lease()
            self._ask_for_help()
            self._tick()
        # Calls in flight are paid for, so they get a while to finish.
        deadline = time.monotonic() + DRAIN_SECONDS / 2
        while self._calls() and time.monotonic() < deadline:
            self._leave_runs(set())
            self._tick()

    def _tick(self) -> None:
        share_providers(self.seat, self.windows.values())
        self._judge_locally()
        # With results in hand there is no waiting, but calls in flight still get a moment.
        brief = TICK_SECONDS / 5 if self.windows else 0
        self.loop.run_until_complete(self._let_calls_run(brief if self.finished else TICK_SECONDS))
        self._record()
        for window in self.windows.values():
            while window.halts:
                halt_run(*window.halts.popitem())
        if time.monotonic() - self._renewed_at > LEASE_SECONDS / 4:
            self._renewed_at = time.monotonic()
            leases.renew(self.seat.token, self.held)

    def _follow_runs(self) -> bool:
        """Keeps a lane for each active run's providers, and tells whether there is anything to do."""
        active = dict(Run.objects.filter(status__in=ACTIVE).order_by("created_at").values_list("pk", "queued_at"))
        # A run that was stopped and resumed between two looks is taken up anew.
        self._leave_runs({pk for pk, lanes in self.lanes.items() if active.get(pk) == lanes[0].run.queued_at})
        for run_id in [pk for pk in active if pk not in self.lanes][:LANES_PER_TICK]:
            self._join_run(run_id)
        return bool(active or self._calls())

    def _join_run(self, run_id: UUID) -> None:
        with changing(run_id) as run:
            run.status = Status.RUNNING if run.is_active else run.status
        tallies = run.totals.judges
        providers = {version.provider for version in run.judge_versions if tallies[version.pk].states.get("pending")}
        if unready := [provider for provider in providers if provider and not provider.is_configured]:
            halt_run(run_id, f"No model is set up for the provider {unready[0]}. {unready[0].how_to_configure}")
        elif providers:
            self.lanes[run_id] = [Lane(run, provider) for provider in providers]

    def _leave_runs(self, staying: set[UUID]) -> None:
        self.lanes = {pk: lanes for pk, lanes in self.lanes.items() if pk in staying}
        queues = [self.local, *(window.queue for window in self.windows.values())]
        dropped = [job for queue in queues for pk in queue.run_ids if pk not in staying for job in queue.drop(pk)]
        self._give_back([job.score_id for job in dropped])

    def _lease(self) -> None:
        by_provider: dict[Provider | None, list[Lane]] = defaultdict(list)
        for lanes in self.lanes.values():
            for lane in lanes:
                by_provider[lane.provider].append(lane)
        for each_window in self.windows.values():
            each_window.refill_below = 0
        for provider, lanes in by_provider.items():
            window = self._window(provider) if provider else None
            queue = window.queue if window else self.local
            backlog = BACKLOG_PER_SLOT * provider.concurrency if provider else BATCH
            each, now = max(SMALLEST_BACKLOG, backlog // len(lanes)), time.monotonic()
            hungry = [lane for lane in lanes if lane.next_turn <= now and queue.count(lane.run.pk) <= each // 2]
            for lane in sorted(hungry, key=lambda lane: lane.next_turn)[:LANES_PER_TICK]:
                self._feed(lane, queue, min(BATCH, each - queue.count(lane.run.pk)))
            if window and any(lane.next_turn <= time.monotonic() for lane in lanes):
                window.refill_below = min(len(queue), backlog) // 4

    def _feed(self, lane: Lane, queue: Turns, count: int) -> None:
        ids = leases.lease_scores(self.seat.token, lane.run, lane.provider, count)
        lane.next_turn = time.monotonic() + (REST_SECONDS if len(ids) < count else 0)
        # After a stall, this worker may be given scores that it is still working on.
        ids = [pk for pk in ids if pk not in self.held]
        if not ids:
            return
        self.held.update(ids)
        jobs, waiting = prepare(lane.run, ids)
        self._give_back(waiting, REST_SECONDS, AWAITING_TRACE)
        for job in jobs:
            if job.is_done:
                self.finished.append(job)
            else:
                queue.add(job)

    def _give_back(self, ids: list[int], delay: float = 0, cause: str = "") -> None:
        leases.release(self.seat.token, ids, delay, cause)
        self.held.difference_update(ids)

    def _window(self, provider: Provider) -> Window:
        # A provider that has been edited gets a new client, once the old one has nothing left to do.
        old = self.windows.get(provider.pk)
        if old and not (old.calls or old.queue or old.halts) and old.address != (provider.base_url, provider.key):
            self.loop.run_until_complete(self.windows.pop(provider.pk).client.close())
        if provider.pk not in self.windows:
            self.windows[provider.pk] = Window(provider, self.finished, self._interrupted.set)
        return self.windows[provider.pk]

    def _calls(self) -> list[asyncio.Task]:
        return [task for window in self.windows.values() for task in window.calls]

    def _judge_locally(self) -> None:
        deadline = time.monotonic() + TICK_SECONDS
        while self.local and time.monotonic() < deadline:
            job = self.local.take()
            try:
                job.decide(self._verdict_for(job))
            except Exception as error:
                job.fail(error)
            self.finished.append(job)

    def _verdict_for(self, job: Job) -> Verdict:
        spec = job.version.spec
        if spec.kind != "external":
            return (rule.judge if spec.rule else self.sandbox.judge)(spec, focused(job.subject, spec.focus))
        if job.posted is None:
            raise NoVerdict(Cause.NOT_REPORTED, "The run was sealed before this score was posted.")
        if error := job.posted.get("error"):
            raise NoVerdict(Cause.JUDGE_CRASHED, error)
        return verdict_from(spec, job.posted)

    async def _let_calls_run(self, seconds: float) -> None:
        self._interrupted.clear()
        for window in self.windows.values():
            window.fill()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._interrupted.wait(), seconds)

    def _record(self) -> None:
        by_run: dict[Run, list[Job]] = defaultdict(list)
        for job in self.finished:
            by_run[job.run].append(job)
        self.finished.clear()
        for run, jobs in by_run.items():
            record(self.seat.token, run, jobs)
            self.held.difference_update(job.score_id for job in jobs)

    def _ask_for_help(self) -> None:
        (wall, cpu), now = self._load_sample, (time.monotonic(), time.process_time())
        if now[0] - wall >= BUSY_SECONDS:
            self._load_sample = now
            if now[1] - cpu > BUSY_SHARE * (now[0] - wall) and has_free_seat(self.seat):
                wake_a_worker(seats=settings.SCORING_PROCESSES)

    async def _hang_up(self) -> None:
        for window in self.windows.values():
            window.slots = 0
        for task in (calls := self._calls()):
            task.cancel()
        await asyncio.gather(*calls, return_exceptions=True)
        for window in self.windows.values():
            await window.client.close()
