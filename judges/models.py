from functools import cached_property
from typing import get_args

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from judges.providers.models import Protocol, Provider
from judges.specs import Kind, Spec
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.scoping import Named, Scoped

__all__ = ["Judge", "JudgeVersion", "Protocol", "Provider"]


class Judge(Named):
    prod = models.ForeignKey("JudgeVersion", models.SET_NULL, null=True, related_name="+")

    def get_absolute_url(self) -> str:
        return reverse("judge", args=[self.project.handle, self.pk])

    @property
    def alignment_url(self) -> str:
        return reverse("alignment", args=[self.project.handle, self.pk])

    @property
    def current(self) -> "JudgeVersion":
        """A judge is created with its first version, which becomes `prod`."""
        assert self.prod
        return self.prod

    def latest_version(self) -> "JudgeVersion":
        return self.versions.latest("major", "minor")


def kinds() -> list[tuple[str, str]]:
    return [(kind, kind) for kind in get_args(Kind)]


class JudgeVersion(Scoped):
    """Never changed."""

    project_path = "judge__project"

    judge = models.ForeignKey(Judge, models.CASCADE, related_name="versions")
    major = models.PositiveIntegerField()
    minor = models.PositiveIntegerField()
    meaning = models.PositiveIntegerField(
        help_text="Shared by the versions that ask people the same thing on one scale."
    )
    kind = models.CharField(max_length=20, choices=kinds)
    definition = JSONTextField(help_text="A `Spec`.")
    provider = models.ForeignKey(Provider, models.PROTECT, null=True, related_name="+")
    note = models.TextField(blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["judge", "major", "minor"], name="judge_version_is_unique")]

    def __str__(self) -> str:
        return f"{self.judge} v{self.number}"

    def get_absolute_url(self) -> str:
        return f"{self.judge.get_absolute_url()}?version={self.number}"

    @property
    def number(self) -> str:
        return f"{self.major}.{self.minor}"

    @cached_property
    def spec(self) -> Spec:
        return msgspec.convert(self.definition, Spec)

    @property
    def model(self) -> str:
        """With its provider, so that saving it again chooses the same one."""
        return f"{self.provider}/{self.spec.model}" if self.provider else ""
