from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from datasets.schemas import trace_columns_of
from judgeval_site import limits
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.models import Project
from judgeval_site.projects.scoping import Named, Scoped


class Dataset(Named):
    current_version = models.ForeignKey("DatasetVersion", models.SET_NULL, null=True, related_name="+")
    # One writer at a time stages the next version; see `datasets.drafts`.
    writer = models.CharField(max_length=32, blank=True)
    writer_until = models.DateTimeField(default=timezone.now)
    group_column = models.TextField(blank=True, help_text="Examples that share its value are held out together.")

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
    slices = JSONTextField(default=dict, help_text="See `datasets.slicing.Slices`.")
    checks = JSONTextField(null=True, help_text="The quality checks that time cannot change, once they have been made.")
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

    @property
    def trace_column(self) -> str | None:
        return next(iter(trace_columns_of(self.schema)), None)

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
    facets = JSONTextField(help_text="Of its metadata; see `judgeval_site.facets`.")
    metadata = JSONTextField()
    fields = JSONTextField()

    class Meta:
        verbose_name = "example"
        constraints = [
            models.UniqueConstraint(fields=["dataset", "example_id", "added_in"], name="one_revision_a_version")
        ]
        indexes = [
            models.Index(fields=["dataset", "position", "added_in", "removed_in"], name="examples_in_order"),
            models.Index(fields=["trace_id"], condition=models.Q(trace_id__gt=""), name="examples_by_trace"),
        ]

    def __str__(self) -> str:
        return self.example_id


class Feed(Scoped):
    """A saved filter that keeps adding new matching traces to a dataset."""

    project_path = "dataset__project"

    dataset = models.ForeignKey(Dataset, models.CASCADE, related_name="feeds")
    trace_filter = JSONTextField()
    recipe = JSONTextField()
    every_minutes = models.PositiveIntegerField()
    # Traces stored before the feed was made were seen, and chosen or not, by the person who made it.
    after_trace = models.BigIntegerField()
    due_at = models.DateTimeField(db_index=True)
    last_result = models.TextField(blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")

    def __str__(self) -> str:
        return ", ".join(f"{key}: {value}" for key, value in self.trace_filter.items()) or "all traces"


class Upload(Scoped):
    """A file between its preview and its import."""

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.TextField()
    sheet = models.TextField(blank=True)
    survey = JSONTextField()
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.name


class UploadPart(models.Model):
    upload = models.ForeignKey(Upload, models.CASCADE, related_name="parts")
    data = models.BinaryField()

    def __str__(self) -> str:
        return f"Part {self.pk}"
