from functools import cached_property
from uuid import uuid4

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from datasets.models import Dataset, DatasetVersion, Revision
from judges.models import Judge, JudgeVersion, Provider
from judges.scales import value_label
from judgeval_site import limits
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.models import Project
from judgeval_site.projects.scoping import Named, Scoped
from runs.states import ACTIVE, Outcome, Purpose, ScoreState, Status
from runs.totals import Totals


class TestConfig(Named):
    __test__ = False  # pytest would take it for a test by its name

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="configs")
    gate = JSONTextField(default=dict)

    def get_absolute_url(self) -> str:
        return reverse("config", args=[self.project.handle, self.pk])


class ConfigJudge(models.Model):
    config = models.ForeignKey(TestConfig, models.CASCADE, related_name="judges")
    judge = models.ForeignKey(Judge, models.CASCADE, related_name="+")
    pinned = models.ForeignKey(JudgeVersion, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"{self.judge} v{self.pinned.number}" if self.pinned else str(self.judge)

    @property
    def version(self) -> JudgeVersion:
        return self.pinned or self.judge.current


class Run(Scoped):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    name = models.CharField(max_length=limits.NAME_LENGTH)
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.TEST)
    config = models.ForeignKey(TestConfig, models.PROTECT, null=True, related_name="runs")
    dataset_version = models.ForeignKey(DatasetVersion, models.PROTECT, related_name="+")
    gate = JSONTextField(default=dict)
    repetitions = models.PositiveSmallIntegerField(default=1)
    reuse = models.BooleanField(default=True)
    has_agent = models.BooleanField(default=False)
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING, db_index=True)
    error = models.TextField(blank=True)
    stored_totals = JSONTextField()
    # Raised under the run's lock by every change, so it follows the order of commits. Pages poll with it.
    sequence = models.PositiveIntegerField(default=0)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    queued_at = models.DateTimeField(default=timezone.now, help_text="When it was created or last resumed.")
    changed_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True)

    class Meta:
        indexes = [models.Index(fields=["project", "created_at"], name="runs_by_time")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("run", args=[self.project.handle, self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in ACTIVE

    @property
    def seconds(self) -> float:
        return ((self.finished_at or timezone.now()) - self.created_at).total_seconds()

    @cached_property
    def totals(self) -> Totals:
        return msgspec.convert(self.stored_totals, Totals, str_keys=True)

    @cached_property
    def judge_versions(self) -> list[JudgeVersion]:
        entries = self.judges.select_related("version__judge__project", "version__provider")
        return [entry.version for entry in entries]


class RunJudge(models.Model):
    run = models.ForeignKey(Run, models.CASCADE, related_name="judges")
    version = models.ForeignKey(JudgeVersion, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["pk"]
        constraints = [models.UniqueConstraint(fields=["run", "version"], name="a_version_once_in_a_run")]

    def __str__(self) -> str:
        return str(self.version)


class Attempt(Scoped):
    project_path = "run__project"

    run = models.ForeignKey(Run, models.CASCADE, related_name="attempts")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+", db_index=False)
    repetition = models.PositiveSmallIntegerField()  # counted from 1
    # By its id, because a run may name a trace before it arrives.
    trace_id = models.CharField(max_length=32, blank=True)
    outcome = models.CharField(max_length=20, choices=Outcome, db_default=Outcome.PENDING.value)
    agent_error = models.TextField(blank=True, db_default="")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "run", "repetition"], name="attempt_is_unique")]
        indexes = [models.Index(fields=["run", "outcome", "id"], name="attempts_by_outcome")]

    def __str__(self) -> str:
        return f"Attempt {self.pk}"


class Score(Scoped):
    """One judge version on one attempt. Pending rows are the workers' queue."""

    project_path = "run__project"

    run = models.ForeignKey(Run, models.CASCADE, related_name="scores")
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="scores", db_index=False)
    version = models.ForeignKey(JudgeVersion, models.PROTECT, related_name="+", db_index=False)
    provider = models.ForeignKey(Provider, models.PROTECT, null=True, related_name="+", db_index=False)
    state = models.CharField(max_length=20, choices=ScoreState, db_default=ScoreState.PENDING.value)
    # When a worker may take it, in Unix seconds: the end of a lease or of a wait. Null once it is not pending.
    due_at = models.FloatField(null=True, db_default=0)
    lease = models.CharField(max_length=32, blank=True, db_default="")
    value = JSONTextField(null=True)
    passed = models.BooleanField(null=True)
    sdk_success = models.BooleanField(null=True, help_text="What an SDK's pass condition said of the row.")
    cause = models.CharField(max_length=40, blank=True, db_default="")
    trace_revision = models.PositiveIntegerField(null=True)
    reused_from = models.ForeignKey("Exchange", models.PROTECT, null=True, related_name="+", db_index=False)
    reason = models.TextField(blank=True, db_default="", help_text="For the value, or for there being none.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "version"], name="one_score_a_judge_version")]
        indexes = [
            models.Index(
                fields=["run", "provider", "due_at", "attempt"],
                condition=models.Q(due_at__isnull=False),
                name="score_queue",
            )
        ]

    def __str__(self) -> str:
        return f"Score {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("score", args=[self.run.project.handle, self.run_id, self.pk])

    @property
    def label(self) -> str:
        return "" if self.value is None else value_label(self.value)


class Exchange(models.Model):
    """What was sent to a model for a score, and what came back. Apart from it, to keep scores narrow."""

    score = models.OneToOneField(Score, models.CASCADE, primary_key=True, related_name="exchange")
    # Only a call that gave a verdict has one.
    reuse_key = models.CharField(max_length=64, null=True)  # noqa: DJ001 - null keeps it out of the index
    cost = models.FloatField(null=True)
    usage = JSONTextField(null=True)
    seconds = models.FloatField()
    # Text kept as JSON, which can hold every character.
    reply = JSONTextField(null=True)
    instructions = JSONTextField()
    prompt = JSONTextField()

    class Meta:
        indexes = [
            models.Index(fields=["reuse_key"], condition=models.Q(reuse_key__isnull=False), name="reusable_calls")
        ]

    def __str__(self) -> str:
        return f"Model call for score {self.pk}"


class Worker(models.Model):
    """A process that is scoring now. Its token marks its leases."""

    token = models.CharField(max_length=32, primary_key=True)
    cluster = models.TextField()
    expires_at = models.FloatField()
    # Concurrent calls by provider name.
    wanted = JSONTextField(default=dict)
    held = JSONTextField(default=dict)

    def __str__(self) -> str:
        return self.token
