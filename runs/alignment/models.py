from django.conf import settings
from django.db import models
from django.utils import timezone

from datasets.models import Dataset
from judges.models import Judge, JudgeVersion
from judgeval_site.projects.scoping import Scoped
from runs.models import Run


class Consultation(models.Model):
    """A look at the held-out part. Each one makes its figure a little less independent."""

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="+")
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    opened_rows = models.BooleanField(help_text="Otherwise it was only scored.")
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"Consultation {self.pk}"


class Study(Scoped):
    """One rubric, run on several models."""

    project_path = "run__project"

    version = models.ForeignKey(JudgeVersion, models.CASCADE, related_name="+")
    run = models.OneToOneField(Run, models.CASCADE, related_name="+")
    repetitions = models.PositiveSmallIntegerField()

    def __str__(self) -> str:
        return str(self.run)
