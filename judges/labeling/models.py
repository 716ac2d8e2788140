from functools import cached_property
from uuid import uuid4

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from datasets.models import Dataset, DatasetVersion, Revision
from judges.models import Judge, JudgeVersion
from judges.scales import value_label
from judgeval_site import limits
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.models import Invite, Project
from judgeval_site.projects.scoping import Scoped


class Kind(models.TextChoices):
    LABEL = "label", "Answer judges' questions"
    REVIEW = "review", "Mark good or bad, with notes and failure tags"
    CORRECT = "correct", "Write or correct a field"


class Sampling(models.TextChoices):
    ALL = "all"
    SLICE = "slice"
    RANDOM = "random"
    # Chosen because they are hard, so they say nothing about how often anything happens.
    TARGETED = "targeted"


class Source(models.TextChoices):
    PERSON = "person"
    IMPORTED = "imported"
    MODEL = "model", "Model-labelled"


class Session(Scoped):
    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey(Project, models.PROTECT, related_name="+")
    name = models.CharField(max_length=limits.NAME_LENGTH)
    kind = models.CharField(max_length=20, choices=Kind, default=Kind.LABEL)
    dataset_version = models.ForeignKey(DatasetVersion, models.PROTECT, related_name="+")
    run_id = models.UUIDField(null=True, help_text="The run whose attempts are the items.")
    is_spot_check = models.BooleanField(default=False)
    sampling = models.CharField(max_length=20, choices=Sampling, default=Sampling.ALL)
    guidelines = models.TextField(blank=True)
    visible_fields = JSONTextField()
    corrected_field = models.TextField(blank=True)
    blind = models.BooleanField(default=True)
    overlap = models.PositiveSmallIntegerField("labels per item", default=1)
    open_to_all = models.BooleanField("every member may take part", default=True)
    people = models.ManyToManyField(settings.AUTH_USER_MODEL, blank=True, related_name="+")
    invite = models.ForeignKey(Invite, models.SET_NULL, null=True, related_name="+")
    is_closed = models.BooleanField("closed", default=False)
    item_count = models.PositiveIntegerField(default=0)
    answers_wanted = models.PositiveIntegerField(default=0)
    answers_given = models.PositiveIntegerField(default=0)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        verbose_name = "labeling session"

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("session", args=[self.project.handle, self.pk])

    @cached_property
    def versions(self) -> list[JudgeVersion]:
        return [each.version for each in self.questions.select_related("version__judge").order_by("pk")]


class Question(models.Model):
    session = models.ForeignKey(Session, models.CASCADE, related_name="questions")
    version = models.ForeignKey(JudgeVersion, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return str(self.version)


class Item(Scoped):
    project_path = "session__project"

    session = models.ForeignKey(Session, models.CASCADE, related_name="items")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    trace_id = models.CharField(max_length=32, blank=True)
    # Answers wanted, less those given or leased.
    remaining = models.SmallIntegerField()

    class Meta:
        indexes = [models.Index(fields=["session", "id"], condition=models.Q(remaining__gt=0), name="open_items")]

    def __str__(self) -> str:
        return f"Item {self.pk}"


class State(models.TextChoices):
    LEASED = "leased"
    LAPSED = "lapsed"
    DONE = "done"
    SKIPPED = "skipped"


class Assignment(Scoped):
    """One person's turn at an item. In a session without judges it also holds their answer."""

    project_path = "session__project"

    session = models.ForeignKey(Session, models.CASCADE, related_name="assignments", db_index=False)
    item = models.ForeignKey(Item, models.CASCADE, related_name="assignments", db_index=False)
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False)
    state = models.CharField(max_length=20, choices=State)
    changed_at = models.DateTimeField(default=timezone.now)
    flagged = models.BooleanField(default=False)
    note = models.TextField(blank=True)
    good = models.BooleanField(null=True)
    tags = JSONTextField(default=list)
    correction = JSONTextField(null=True)
    approved = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["item", "user"], name="an_item_once_a_person")]
        indexes = [
            models.Index(fields=["session", "state", "changed_at"], name="assignments_by_state"),
            models.Index(fields=["session", "user", "id"], name="assignments_by_person"),
        ]

    def __str__(self) -> str:
        return f"Assignment {self.pk}"


class Label(Scoped):
    """One rater's value for a subject and a judge, or an adjudicator's ruling. A change adds a row."""

    project_path = "judge__project"

    judge = models.ForeignKey(Judge, models.PROTECT, related_name="+")
    version = models.ForeignKey(JudgeVersion, models.PROTECT, related_name="+", db_index=False)
    meaning = models.PositiveIntegerField()
    dataset = models.ForeignKey(Dataset, models.PROTECT, related_name="+")
    example_id = models.CharField(max_length=limits.NAME_LENGTH)
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    trace_id = models.CharField(max_length=32, blank=True)
    item = models.ForeignKey(Item, models.PROTECT, null=True, related_name="labels")
    # Who holds the opinion: see `judges.labeling.recording.Rater`. Empty for a ruling.
    rater = models.TextField(blank=True)
    annotator = models.TextField()
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+", db_index=False)
    source = models.CharField(max_length=20, choices=Source)
    value = JSONTextField(null=True, help_text="Null where a label was withdrawn.")
    blind = models.BooleanField()
    after_verdict = models.BooleanField(help_text="Given with the judge's verdict in sight.")
    sampling = models.CharField(max_length=20, choices=Sampling)
    held_out = models.BooleanField()
    created_at = models.DateTimeField(default=timezone.now)
    replaced_at = models.DateTimeField(null=True)
    seen_fields = JSONTextField()
    note = models.TextField(blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["judge", "dataset", "example_id", "trace_id", "meaning", "rater"],
                condition=models.Q(replaced_at=None),
                name="one_standing_label",
            )
        ]
        indexes = [models.Index(fields=["dataset", "example_id"], name="labels_by_example")]

    def __str__(self) -> str:
        return f"Label {self.pk}"

    @property
    def is_ruling(self) -> bool:
        return not self.rater

    @property
    def shown(self) -> str:
        return "withdrawn" if self.value is None else value_label(self.value)


class Ruling(Label):
    live = models.Q(rater="")

    class Meta:
        proxy = True
