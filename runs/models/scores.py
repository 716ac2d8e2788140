from django.db import models
from django.urls import reverse

from judges.models import JudgeVersion, Provider
from judges.scales import value_label
from judgeval_site.fields import JSONTextField
from judgeval_site.projects.scoping import Scoped
from runs.models.runs import Attempt, Run
from runs.states import ScoreState


class Score(Scoped):
    """One judge version on one attempt. Pending rows are the workers' queue."""

    project_path = "run__project"

    run = models.ForeignKey(Run, models.CASCADE, related_name="scores")
    attempt = models.ForeignKey(Attempt, models.CASCADE, related_name="scores", db_index=False)
    version = models.ForeignKey(JudgeVersion, models.PROTECT, related_name="+", db_index=False)
    provider = models.ForeignKey(Provider, models.PROTECT, null=True, related_name="+", db_index=False)
    state = models.CharField(max_length=20, choices=ScoreState, db_default=ScoreState.PENDING.value)
    # When a worker may take it, in Unix seconds: the end of a lease or of a wait. Null if none may.
    due_at = models.FloatField(null=True, db_default=0)
    lease = models.CharField(max_length=32, blank=True, db_default="")
    value = JSONTextField(null=True)
    passed = models.BooleanField(null=True)
    sdk_success = models.BooleanField(null=True, help_text="What an SDK's pass condition said of the row.")
    cause = models.CharField(max_length=40, blank=True, db_default="")
    trace_revision = models.PositiveIntegerField(null=True)
    reused_from = models.ForeignKey("Exchange", models.PROTECT, null=True, related_name="+", db_index=False)
    citations = JSONTextField(null=True, help_text="Ids of spans of the attempt's trace.")
    posted = JSONTextField(null=True, help_text="What a client sent for an external judge.")
    reason = models.TextField(blank=True, db_default="", help_text="For the value, or for there being none.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["attempt", "version"], name="one_score_a_judge_version")]
        indexes = [
            models.Index(
                fields=["run", "provider", "due_at", "attempt"],
                condition=models.Q(due_at__isnull=False),
                name="score_queue",
            )
        ]

    def __str__(self) -> str:
        return f"Score {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("score", args=[self.run.project.handle, self.run_id, self.pk])

    @property
    def label(self) -> str:
        return "" if self.value is None else value_label(self.value)


class Exchange(models.Model):
    """What was sent to a model for a score, and what came back. Apart from it, to keep scores narrow."""

    score = models.OneToOneField(Score, models.CASCADE, primary_key=True, related_name="exchange")
    # Only a call that gave a verdict has one.
    reuse_key = models.CharField(max_length=64, null=True)  # noqa: DJ001 - null keeps it out of the index
    cost = models.FloatField(null=True)
    usage = JSONTextField(null=True)
    seconds = models.FloatField()
    # Text kept as JSON, which can hold every character.
    reply = JSONTextField(null=True)
    instructions = JSONTextField()
    prompt = JSONTextField()

    class Meta:
        indexes = [
            models.Index(fields=["reuse_key"], condition=models.Q(reuse_key__isnull=False), name="reusable_calls")
        ]

    def __str__(self) -> str:
        return f"Model call for score {self.pk}"
