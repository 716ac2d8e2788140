from functools import cached_property
from uuid import uuid4

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from datasets.models import DatasetVersion, Revision
from judges.models import JudgeVersion
from judgeval_site import limits
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.models import Project
from judgeval_site.projects.scoping import Scoped
from runs.models.configs import TestConfig
from runs.states import ACTIVE, UNSTARTED, Outcome, Purpose, Status
from runs.totals import Totals


class Run(Scoped):
    live = ~models.Q(status=UNSTARTED)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+", db_index=False)
    name = models.CharField(max_length=limits.NAME_LENGTH)
    purpose = models.CharField(max_length=20, choices=Purpose, default=Purpose.TEST)
    config = models.ForeignKey(TestConfig, models.PROTECT, null=True, related_name="runs")
    dataset_version = models.ForeignKey(DatasetVersion, models.PROTECT, related_name="+")
    gate = JSONTextField(default=dict)
    repetitions = models.PositiveSmallIntegerField(default=1)
    reuse = models.BooleanField(default=True)
    spending_cap = models.FloatField(null=True, help_text="In US dollars, for the judges' model calls.")
    has_agent = models.BooleanField(default=False)
    is_open = models.BooleanField(default=False, help_text="Attempts or external scores may still be reported.")
    pass_condition = JSONTextField(default=dict)
    parent = models.ForeignKey("self", models.PROTECT, null=True, related_name="rescorings")
    baseline = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    git_commit = models.TextField(blank=True)
    git_branch = models.TextField(blank=True)
    parameters = JSONTextField(default=dict)
    tags = JSONTextField(default=list)
    summary_scores = JSONTextField(default=dict, help_text="What a client worked out over the whole run.")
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
    def is_over_its_cap(self) -> bool:
        return self.spending_cap is not None and self.totals.spending.known_cost >= self.spending_cap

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
    reported_at = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["revision", "run", "repetition"], name="attempt_is_unique")]
        indexes = [
            models.Index(fields=["run", "outcome", "id"], name="attempts_by_outcome"),
            models.Index(fields=["trace_id"], condition=models.Q(trace_id__gt=""), name="attempts_by_trace"),
        ]

    def __str__(self) -> str:
        return f"Attempt {self.pk}"


class Memo(models.Model):
    """Something worked out from a run. It can always be worked out again; see `runs.memos`."""

    run = models.ForeignKey(Run, models.CASCADE, related_name="+", db_index=False)
    name = models.TextField()
    stamp = models.TextField()
    data = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["run", "name"], name="memo_is_unique")]

    def __str__(self) -> str:
        return self.name
