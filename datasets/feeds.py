"""Saved filters that keep a dataset supplied with new traces."""

import time
from datetime import timedelta

import msgspec
from django.db.models import Exists, Max, OuterRef
from django.utils import timezone
from django_q.tasks import async_task

from datasets.collecting import Recipe, collect_traces
from datasets.models import Dataset, Feed, Revision
from datasets.traces.filtering import TraceFilter, matching_traces
from datasets.traces.models import QUIET_SECONDS, Trace
from judgeval_site.errors import Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.models import User


def create_feed(dataset: Dataset, user: User | None, wanted: TraceFilter, recipe: Recipe, every_minutes: int) -> Feed:
    return dataset.feeds.create(
        # Otherwise every test run on the dataset would feed its own answers back into it.
        trace_filter=msgspec.to_builtins(wanted) | {"source": wanted.source or "live"},
        recipe=msgspec.to_builtins(recipe),
        every_minutes=every_minutes,
        after_trace=Trace.objects.aggregate(last=Max("pk"))["last"] or 0,
        due_at=timezone.now() + timedelta(minutes=every_minutes),
        created_by=user,
    )


def sweep() -> None:
    now = timezone.now()
    for feed in Feed.objects.filter(due_at__lte=now, dataset__archived_at=None):
        if Feed.objects.filter(pk=feed.pk, due_at=feed.due_at).update(
            due_at=now + timedelta(minutes=feed.every_minutes)
        ):
            async_task(run_feed, feed.pk)


def run_feed(feed_id: int) -> None:
    """An example that someone has removed does not come back."""
    feed = Feed.objects.filter(pk=feed_id).select_related("dataset__project").first()
    if feed is None:
        return
    dataset, recipe = feed.dataset, msgspec.convert(feed.recipe, Recipe)
    traces = matching_traces(dataset.project, msgspec.convert(feed.trace_filter, TraceFilter))
    ever_added = Exists(Revision.objects.filter(dataset=dataset, example_id=OuterRef("trace_id")))
    new = traces.filter(
        ~ever_added, pk__gt=feed.after_trace, finished=True, received_at__lt=time.time() - QUIET_SECONDS
    )
    keys, result = list(new.reverse().values_list("pk", flat=True)), ""
    try:
        result = collect_traces(dataset.project, feed.created_by, dataset, keys, recipe).summary if keys else ""
    except Refusal as refusal:
        result = f"failed. {refusal}"
    Feed.objects.filter(pk=feed_id).update(
        last_result=storable(f"{timezone.now():%Y-%m-%d %H:%M} UTC: {result or 'nothing new'}")
    )
