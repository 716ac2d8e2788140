"""Long work in the worker cluster, with progress and cancelling. A job runs at most once."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import timedelta
from typing import Any, TypeVar
from uuid import UUID

import msgspec
from django.db import DatabaseError, connection, transaction
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.brokers import get_broker
from django_q.tasks import async_task

from judgeval_site.errors import Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.access import Access
from judgeval_site.projects.models import BackgroundJob
from judgeval_site.supervisor import draining

logger = logging.getLogger(__name__)
Item = TypeVar("Item")

BEAT_SECONDS = 5
SILENCE_OF_THE_DEAD = timedelta(seconds=60)
REPORT_SECONDS = 0.25
STOPPED = "The server stopped before this had finished. Start it again."


class Cancelled(Exception):
    pass


class Progress:
    """What a job's function is given. It returns a `url` and a `message`, and anything else to keep."""

    def __init__(self, job: BackgroundJob) -> None:
        self.job = job
        self._reported_at = 0.0

    def report(self, done: int, total: int, message: str = "") -> None:
        """Also the place where a cancelled job stops."""
        if time.monotonic() - self._reported_at < REPORT_SECONDS:
            return
        self._reported_at = time.monotonic()
        if draining.value:
            raise Refusal(STOPPED)
        wanted = BackgroundJob.objects.filter(pk=self.job.pk, cancel_wanted=False)
        if not wanted.update(done=done, total=total, message=storable(message)):
            raise Cancelled

    def counting(self, items: Iterable[Item], total: int) -> Iterator[Item]:
        for done, item in enumerate(items):
            self.report(done, total)
            yield item


def start_job(access: Access, title: str, function: Callable, back_url: str, **arguments: Any) -> BackgroundJob:
    job = BackgroundJob.objects.create(
        project=access.project,
        user=access.user,
        title=storable(title),
        function=f"{function.__module__}.{function.__name__}",
        arguments=msgspec.to_builtins(arguments),
        back_url=back_url,
    )
    transaction.on_commit(lambda: async_task(run_job, job.pk), robust=True)
    return job


def cancel_job(job: BackgroundJob) -> None:
    stored = BackgroundJob.objects.filter(pk=job.pk)
    stored.update(cancel_wanted=True)
    stored.filter(status="pending").update(status="cancelled")


def run_job(job_id: UUID) -> None:
    stored = BackgroundJob.objects.filter(pk=job_id)
    if not stored.filter(status="pending").update(status="running", beat_at=timezone.now()):
        return
    job, ended = stored.get(), threading.Event()
    threading.Thread(target=_beat, args=[job_id, ended], daemon=True).start()
    try:
        result = msgspec.to_builtins(import_string(job.function)(Progress(job), **job.arguments))
        stored.update(status="completed", result=result, message=storable(result["message"]))
    except Cancelled:
        stored.update(status="cancelled", message="")
    except Refusal as refusal:
        problems = [str(problem) for problem in refusal.problems]
        stored.update(status="error", message=storable(str(refusal)), result={"problems": problems})
    except Exception:
        logger.exception("The job %s failed.", job_id)
        stored.update(status="error", message="The server failed. Its log has the cause.")
    finally:
        ended.set()


def sweep() -> None:
    """Ends the jobs of dead workers, and offers again those whose task was lost."""
    dead = BackgroundJob.objects.filter(status="running", beat_at__lt=timezone.now() - SILENCE_OF_THE_DEAD)
    if dead.exists():
        dead.update(status="error", message=STOPPED)
    waiting = BackgroundJob.objects.filter(status="pending").order_by("created_at").first()
    if waiting and not get_broker().queue_size():
        async_task(run_job, waiting.pk)


def _beat(job_id: UUID, ended: threading.Event) -> None:
    while not ended.wait(BEAT_SECONDS):
        with suppress(DatabaseError):
            BackgroundJob.objects.filter(pk=job_id).update(beat_at=timezone.now())
        connection.close()
