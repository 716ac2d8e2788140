import time
from datetime import UTC, datetime

from django.db import models
from django.urls import reverse

from judgeval_site.fields import JSONTextField
from judgeval_site.projects.models import Project
from judgeval_site.projects.scoping import Scoped

# Twice the SDKs' export interval.
QUIET_SECONDS = 10


class Trace(Scoped):
    """The summary of a trace's spans, which follows them as they arrive."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=32)
    offline = models.BooleanField()
    is_erased = models.BooleanField(db_default=False)
    # Counts the batches that changed the trace, so that a score can name what it saw.
    revision = models.PositiveIntegerField()
    received_at = models.FloatField()
    has_root = models.BooleanField()
    has_orphans = models.BooleanField()
    finished = models.BooleanField()
    failed = models.BooleanField()
    start_ns = models.BigIntegerField()
    duration_ns = models.BigIntegerField()
    span_count = models.PositiveIntegerField()
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)
    input_length = models.PositiveIntegerField()
    name = models.TextField()
    session_id = models.TextField()
    error = models.TextField()
    input_preview = models.TextField()
    output_preview = models.TextField()
    facets = JSONTextField(help_text="Its spans' attributes; see `judgeval_site.facets`.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace_id"], name="trace_id_is_unique")]
        indexes = [
            # The other columns let the usual filters be answered without reading a wide row.
            models.Index(
                fields=["project", "start_ns", "offline", "failed", "duration_ns", "cost", "name"],
                name="traces_by_time",
            ),
            models.Index(fields=["project", "session_id"], condition=models.Q(session_id__gt=""), name="sessions"),
        ]

    def __str__(self) -> str:
        return self.trace_id

    def get_absolute_url(self) -> str:
        return reverse("trace", args=[self.project.handle, self.trace_id])

    @property
    def started_at(self) -> datetime:
        return datetime.fromtimestamp(self.start_ns / 1e9, UTC)

    @property
    def seconds(self) -> float:
        return self.duration_ns / 1e9

    @property
    def is_settled(self) -> bool:
        return is_settled(self.finished, self.has_root, self.has_orphans, self.received_at)


def is_settled(finished: bool, has_root: bool, has_orphans: bool, received_at: float) -> bool:
    """Whether a trace can be judged: it is whole, or what is missing seems not to be coming."""
    return finished and ((has_root and not has_orphans) or time.time() - received_at > QUIET_SECONDS)


class Tag(Scoped):
    """By the trace's id, because an SDK sends a tag before its trace."""

    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    trace_id = models.CharField(max_length=32)
    name = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace_id", "name"], name="a_tag_once_on_a_trace")]
        indexes = [models.Index(fields=["project", "name", "trace_id"], name="traces_by_tag")]

    def __str__(self) -> str:
        return self.name


class Span(Scoped):
    """Never changed. A later update of a span is another row, so every revision of a trace stays readable."""

    project_path = "trace__project"

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="spans")
    revision = models.PositiveIntegerField()
    span_id = models.CharField(max_length=16)
    parent_id = models.CharField(max_length=16, blank=True)
    kind = models.TextField()
    has_input = models.BooleanField()
    has_output = models.BooleanField()
    update = models.PositiveIntegerField()
    finished = models.BooleanField()
    failed = models.BooleanField()
    start_ns = models.BigIntegerField()
    end_ns = models.BigIntegerField()
    input_tokens = models.BigIntegerField(null=True)
    output_tokens = models.BigIntegerField(null=True)
    cost = models.FloatField(null=True)
    name = models.TextField()
    data = JSONTextField(help_text="All that was received, as a `SpanData`.")

    def __str__(self) -> str:
        return self.name or self.span_id
