"""One worker's sliding window of calls to one provider."""

import asyncio
import math
import random
import time
from collections import OrderedDict, deque
from collections.abc import Callable
from uuid import UUID

from judges.models import Provider
from judges.providers.calls import Halt, Throttled, Transient, Unreachable
from runs.scoring.jobs import Job

MOST_TRIES = 3
RETRY_SECONDS = 1.0
LONGEST_RETRY_SECONDS = 60
# Calls that start together move in lockstep, each waiting at every step for all the others.
STARTS_AT_ONCE = 16
BETWEEN_STARTS_SECONDS = 0.001


class Turns:
    """Jobs waiting for their turn. Runs alternate, so a small one never waits behind a large one."""

    def __init__(self) -> None:
        self._by_run: OrderedDict[UUID, deque[Job]] = OrderedDict()

    def __len__(self) -> int:
        return sum(map(len, self._by_run.values()))

    def __bool__(self) -> bool:
        return bool(self._by_run)

    @property
    def run_ids(self) -> list[UUID]:
        return list(self._by_run)

    def count(self, run_id: UUID) -> int:
        return len(self._by_run.get(run_id, ()))

    def add(self, job: Job, first: bool = False) -> None:
        jobs = self._by_run.setdefault(job.run.pk, deque())
        jobs.insert(0 if first else len(jobs), job)

    def take(self) -> Job:
        run_id, jobs = self._by_run.popitem(last=False)
        job = jobs.popleft()
        if jobs:
            self._by_run[run_id] = jobs
        return job

    def drop(self, run_id: UUID) -> list[Job]:
        return list(self._by_run.pop(run_id, ()))


class Window:
    def __init__(self, provider: Provider, finished: list[Job], interrupt: Callable[[], None]) -> None:
        self.provider = provider
        self.client, self.address = provider.connect(), (provider.base_url, provider.key)
        self.queue = Turns()
        self.calls: dict[asyncio.Task, Job] = {}
        self.slots = 0
        self.paused_until = 0.0
        # Below this many queued jobs the worker is interrupted, to lease more before the window runs dry.
        self.refill_below = 0
        self.halts: dict[UUID, str] = {}
        # What happened since the provider's shared state was last updated.
        self.replies = 0
        self.throttle: Throttled | None = None
        self.trouble = ""
        self._replied_at = -math.inf
        self._finished = finished
        self._interrupt = interrupt

    def fill(self) -> None:
        for _ in range(STARTS_AT_ONCE):
            if not self.queue or len(self.calls) >= self.slots or time.time() < self.paused_until:
                return
            job = self.queue.take()
            task = asyncio.create_task(self._call(job))
            self.calls[task] = job
            task.add_done_callback(self._slide)
        asyncio.get_running_loop().call_later(BETWEEN_STARTS_SECONDS, self.fill)

    def halt_all(self, cause: str) -> None:
        self.halts |= dict.fromkeys(self.queue.run_ids, cause)

    def _slide(self, task: asyncio.Task) -> None:
        del self.calls[task]
        self.fill()
        if not self.calls or (self.refill_below and len(self.queue) < self.refill_below):
            self._interrupt()

    async def _call(self, job: Job) -> None:
        assert job.interview
        started, replies_before = time.monotonic(), len(job.interview.usages)
        try:
            job.decide(await job.interview.conduct(self.client))
        except Throttled as throttle:
            self._back_off(throttle)
        except Halt as halt:
            self._halt(job, f"The provider {self.provider} refused the call. {halt}")
        except Transient as trouble:
            await self._retry_or_give_up(job, trouble)
        except Exception as error:
            job.fail(error)
        if replies := len(job.interview.usages) - replies_before:
            self.replies, self._replied_at = self.replies + replies, time.monotonic()
        if job.is_done:
            job.tries += 1
            job.seconds = time.monotonic() - started
            self._finished.append(job)
        else:
            self.queue.add(job, first=True)

    def _back_off(self, throttle: Throttled) -> None:
        """Stops calling until the worker has agreed on a pause with all the others."""
        if self.throttle is None or (throttle.retry_after or 0) > (self.throttle.retry_after or 0):
            self.throttle = throttle
        self.slots = 0
        self._interrupt()

    def _halt(self, job: Job, cause: str) -> None:
        self.halts[job.run.pk] = cause
        self.slots = 0
        self._interrupt()

    async def _retry_or_give_up(self, job: Job, trouble: Transient) -> None:
        self.trouble = str(trouble)
        if job.tries + 1 < MOST_TRIES:
            delay = trouble.retry_after or RETRY_SECONDS * 2**job.tries * random.uniform(0.75, 1.25)
            job.tries += 1
            # Sleeping in the slot slows the whole window while the provider is in trouble.
            await asyncio.sleep(min(delay, LONGEST_RETRY_SECONDS))
        elif isinstance(trouble, Unreachable) and time.monotonic() - self._replied_at > RETRY_SECONDS:
            # No other call gets through either, so the fault is not this row's.
            self._halt(job, f"The provider {self.provider} cannot be reached. {trouble}")
        else:
            job.fail(trouble)
