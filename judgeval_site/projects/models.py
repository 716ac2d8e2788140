from uuid import uuid4

from django.contrib.auth.models import AbstractUser
from django.core import signing
from django.db import models
from django.urls import reverse
from django.utils import timezone

from judgeval_site import limits
from judgeval_site.fields import JSONTextField
from judgeval_site.projects import names
from judgeval_site.projects.scoping import Scoped


class User(AbstractUser):
    pass


class Project(models.Model):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    name = models.CharField(max_length=limits.NAME_LENGTH, unique=True)
    masked_attributes = JSONTextField(default=list)
    masked_patterns = JSONTextField(default=list)
    keep_traces_days = models.PositiveIntegerField(null=True, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("project", args=[self.handle])

    @property
    def handle(self) -> str:
        """How URLs name the project. An SDK may have given it a name that does not fit one."""
        return self.name if names.fits_a_url(self.name) else str(self.pk)


class Role(models.TextChoices):
    ADMIN = "admin"
    EDITOR = "editor"
    ANNOTATOR = "annotator"
    VIEWER = "viewer"


class Member(Scoped):
    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_role_in_a_project")]

    def __str__(self) -> str:
        return f"{self.user} in {self.project}"


class ApiKey(Scoped):
    name = models.CharField(max_length=limits.NAME_LENGTH, help_text="What uses it, such as “nightly CI”.")
    user = models.ForeignKey(User, models.CASCADE, related_name="keys")
    project = models.ForeignKey(Project, models.CASCADE, null=True, blank=True, related_name="+")
    read_only = models.BooleanField(default=False)
    prefix = models.CharField(max_length=12)
    digest = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(default=timezone.now)
    last_used_at = models.DateTimeField(null=True)

    class Meta:
        verbose_name = "API key"

    def __str__(self) -> str:
        return self.name


class AuditEvent(Scoped):
    """Who changed what. Names are copied, so that an event outlives what it tells of."""

    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    actor = models.CharField(max_length=150)
    kind = models.CharField(max_length=40)
    target_id = models.CharField(max_length=40, db_index=True)
    target = models.TextField()
    action = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"{self.actor} {self.action}: {self.target}"


class BackgroundJob(Scoped):
    """Long work that a worker does for a person, who can watch it. See `judgeval_site.projects.jobs`."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    title = models.TextField()
    function = models.TextField()
    arguments = JSONTextField()
    back_url = models.TextField()
    status = models.CharField(max_length=20, default="pending", db_index=True)
    cancel_wanted = models.BooleanField(default=False)
    done = models.BigIntegerField(default=0)
    total = models.BigIntegerField(default=0)
    message = models.TextField(blank=True)
    result = JSONTextField(default=dict)
    created_at = models.DateTimeField(default=timezone.now)
    beat_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("job", args=[self.project.handle, self.pk])

    @property
    def is_active(self) -> bool:
        return self.status in ("pending", "running")


class Invite(Scoped):
    """A link that makes whoever opens it a member. See `judgeval_site.projects.invites`."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    role = models.CharField(max_length=20, choices=Role)
    single_use = models.BooleanField()
    created_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"Invite as {self.role}"

    def get_absolute_url(self) -> str:
        return reverse("invite", args=[signing.Signer(salt="invite", sep=".").sign(self.pk.hex)])


class FailedSignIn(models.Model):
    account = models.CharField(max_length=32, db_index=True)  # a digest, since people type passwords there by mistake
    address = models.CharField(max_length=64)
    at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"From {self.address}"


class Heartbeat(models.Model):
    """When a supervisor last found its worker cluster healthy."""

    supervisor = models.TextField(primary_key=True)
    at = models.FloatField()

    def __str__(self) -> str:
        return self.supervisor
