import os
from functools import cached_property
from importlib import import_module
from typing import get_args

import msgspec
from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from judges.providers.calls import Client
from judges.specs import Kind, Spec
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.scoping import Named, Scoped


class Protocol(models.TextChoices):
    ANTHROPIC = "anthropic"
    OPENAI = "openai"


PUBLIC_URLS: dict[str, str] = {
    Protocol.ANTHROPIC: "https://api.anthropic.com",
    Protocol.OPENAI: "https://api.openai.com/v1",
}


class Provider(models.Model):
    """An account with a model service. Its key stays in the environment."""

    name = models.SlugField(unique=True)
    protocol = models.CharField(max_length=20, choices=Protocol)
    # The back-off that all workers share; see `runs.scoring.throttling`.
    lowered_limit = models.PositiveIntegerField(null=True)
    paused_until = models.FloatField(default=0)
    throttled_since = models.FloatField(null=True)
    last_trouble = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def key_variable(self) -> str:
        return f"{self.protocol.upper()}_API_KEY"

    @property
    def url_variable(self) -> str:
        return f"{self.protocol.upper()}_BASE_URL"

    @property
    def base_url(self) -> str:
        return os.environ.get(self.url_variable) or PUBLIC_URLS[self.protocol]

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    @property
    def is_configured(self) -> bool:
        """A local server needs an address, but no key."""
        return bool(self.key or os.environ.get(self.url_variable))

    @property
    def how_to_configure(self) -> str:
        return f"Set {self.key_variable} (or {self.url_variable}, for a server of your own) and restart the server."

    @property
    def concurrency(self) -> int:
        return settings.MODEL_CONCURRENCY

    def connect(self) -> Client:
        # Imported on demand: an SDK takes about a second, which the web server and commands are spared.
        module = import_module(f"judges.providers.{self.protocol}_api")
        return module.Client(self.base_url, self.key or "none", settings.MODEL_TIMEOUT_SECONDS)


class Judge(Named):
    prod = models.ForeignKey("JudgeVersion", models.SET_NULL, null=True, related_name="+")

    def get_absolute_url(self) -> str:
        return reverse("judge", args=[self.project.handle, self.pk])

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
