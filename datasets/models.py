from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from judgeval_site import limits
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.scoping import Named, Scoped


class Dataset(Named):
    current_version = models.ForeignKey("DatasetVersion", models.SET_NULL, null=True, related_name="+")
    # One writer at a time stages the next version; see `datasets.drafts`.
    writer = models.CharField(max_length=32, blank=True)
    writer_until = models.DateTimeField(default=timezone.now)

    def get_absolute_url(self) -> str:
        return reverse("dataset", args=[self.project.handle, self.pk])

    @property
    def current(self) -> "DatasetVersion":
        """Only a dataset that is still being created, and so is out of reach, has no version."""
        assert self.current_version
        return self.current_version


class DatasetVersion(Scoped):
    project_path = "dataset__project"

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    schema = JSONTextField()
    # JSON Schema allows fields that it does not declare. They are kept, shown and exported.
    undeclared_fields = JSONTextField(default=list)
    example_count = models.PositiveIntegerField()
    note = models.CharField(max_length=limits.NAME_LENGTH)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["dataset", "number"], name="dataset_version_is_unique")]

    def __str__(self) -> str:
        return f"{self.dataset} v{self.number}"

    @property
    def field_names(self) -> list[str]:
        return [*self.schema["properties"], *self.undeclared_fields]

    def revisions(self) -> "models.QuerySet[Revision]":
        """This version's examples, in order."""
        return Revision.objects.filter(
            models.Q(removed_in=None) | models.Q(removed_in__gt=self.number),
            dataset_id=self.dataset_id,
            added_in__lte=self.number,
        ).order_by("position")


class Revision(Scoped):
    """An example's content over a range of versions: from `added_in`, up to but not in `removed_in`."""

    project_path = "dataset__project"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="+", db_index=False)
    example_id = models.CharField(max_length=limits.NAME_LENGTH)
    position = models.PositiveIntegerField()
    added_in = models.PositiveIntegerField()
    removed_in = models.PositiveIntegerField(null=True)
    trace_id = models.CharField(max_length=32, blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    metadata = models.JSONField(default=dict)
    fields = JSONTextField()

    class Meta:
        verbose_name = "example"
        constraints = [
            models.UniqueConstraint(fields=["dataset", "example_id", "added_in"], name="one_revision_a_version")
        ]
        indexes = [models.Index(fields=["dataset", "position", "added_in", "removed_in"], name="examples_in_order")]

    def __str__(self) -> str:
        return self.example_id
