"""Deleting old traces that nothing uses."""

import time
from functools import lru_cache

from django.db import transaction
from django.db.models import Exists, OuterRef
from django_q.tasks import async_task

from datasets.models import Revision
from datasets.traces.models import Span, Tag, Trace
from judgeval_site import bulk
from judgeval_site.projects.models import Project
from runs.discarding import discard_leftovers
from runs.models import Attempt, Score

CHUNK = 500


def sweep() -> None:
    _once_in(int(time.time() // 3600))


@lru_cache(maxsize=1)
def _once_in(hour: int) -> None:
    async_task(discard_leftovers)
    if Project.objects.exclude(keep_traces_days=None).exists():
        async_task(delete_old_traces)


def delete_old_traces() -> None:
    """A label's trace is always an example's or an attempt's, so those two cover labels too."""
    uses = (model.objects.filter(trace_id=OuterRef("trace_id"), trace_id__gt="") for model in (Revision, Attempt))
    unused = [~Exists(each) for each in uses]
    for project in Project.objects.exclude(keep_traces_days=None):
        posted = Score.objects.within(project).filter(posted__isnull=False).values_list("posted", flat=True)
        of_evaluators = {each.get("trace_id") for each in posted.iterator() if each}
        old = Trace.objects.within(project).filter(
            *unused, is_erased=False, received_at__lt=time.time() - 86400 * (project.keep_traces_days or 0)
        )
        for chunk in bulk.walk(old.values_list("pk", "trace_id", named=True), "pk", CHUNK):
            with transaction.atomic():
                bulk.lock(project)
                doomed = dict(
                    old.filter(pk__in=[row.pk for row in chunk if row.trace_id not in of_evaluators]).values_list(
                        "pk", "trace_id"
                    )
                )
                Tag.objects.within(project).filter(trace_id__in=doomed.values()).delete()
                Span.objects.filter(trace__in=doomed)._raw_delete(old.db)
                Trace.objects.filter(pk__in=doomed)._raw_delete(old.db)
