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
    name = models.TextField()
    session_id = models.TextField()
    error = models.TextField()
    input_preview = models.TextField()
    output_preview = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "trace_id"], name="trace_id_is_unique")]
        indexes = [models.Index(fields=["project", "start_ns"], name="traces_by_time")]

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
        """Whether it can be judged: it is whole, or what is missing seems not to be coming."""
        is_whole = self.has_root and not self.has_orphans
        return self.finished and (is_whole or time.time() - self.received_at > QUIET_SECONDS)


class Span(Scoped):
    """Never changed. A later update of a span is another row, so every revision of a trace stays readable."""

    project_path = "trace__project"

    trace = models.ForeignKey(Trace, models.CASCADE, related_name="spans")
    revision = models.PositiveIntegerField()
    span_id = models.CharField(max_length=16)
    parent_id = models.CharField(max_length=16, blank=True)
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
