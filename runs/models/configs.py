from uuid import uuid4

from django.db import models
from django.urls import reverse

from datasets.models import Dataset
from judges.models import Judge, JudgeVersion
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.models import Project
from judgeval_site.projects.scoping import Named, Scoped


class TestConfig(Named):
    __test__ = False  # pytest would take it for a test by its name

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="configs")
    gate = JSONTextField(default=dict)
    pass_condition = JSONTextField(default=dict)
    baseline = models.ForeignKey("runs.Run", models.SET_NULL, null=True, related_name="+")
    baseline_branch = models.TextField(
        blank=True, help_text="Its latest passing run is the baseline, if none is pinned."
    )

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


class Push(Scoped):
    """What a run of each config uses, as the files of one push say. See `runs.pushing`."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    plans = JSONTextField()

    def __str__(self) -> str:
        return str(self.pk)


class PushedState(models.Model):
    """What the main branch last pushed for a dataset, judge or config, and what that left on the server."""

    record_id = models.UUIDField(primary_key=True)
    file_digest = models.CharField(max_length=32)
    server_digest = models.CharField(max_length=32)

    def __str__(self) -> str:
        return str(self.pk)
