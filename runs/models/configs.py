from django.db import models
from django.urls import reverse

from datasets.models import Dataset
from judges.models import Judge, JudgeVersion
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.scoping import Named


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
