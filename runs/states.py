from django.db import models


class Status(models.TextChoices):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    ERROR = "error"
    CANCELLED = "cancelled"


ACTIVE = (Status.PENDING, Status.RUNNING)
# The status of a run whose rows are still being written. No door and no worker sees such a run.
UNSTARTED = "unstarted"


class Purpose(models.TextChoices):
    TEST = "test"
    ALIGNMENT = "alignment"
    TRIAL = "trial"  # of a draft judge


class ScoreState(models.TextChoices):
    PENDING = "pending"
    SCORED = "scored"
    NOT_APPLICABLE = "not_applicable", "Not applicable"
    ERROR = "error"
    CANCELLED = "cancelled"


class Outcome(models.TextChoices):
    PENDING = "pending"
    PASSED = "passed"
    FAILED = "failed"
    UNDETERMINED = "undetermined"


# Causes beside those of `judges.verdicts.Cause`, for scores that no judge has been asked for.
AGENT_FAILED = "agent failed"
AWAITING_TRACE = "awaiting trace"
AGENT_FAILED_REASON = "The agent failed: "  # and then its error
