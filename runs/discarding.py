"""Deleting runs that nobody can reach: those whose start was cut short, and the playground's."""

from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import ProtectedError
from django.utils import timezone

from datasets.models import Dataset
from judges.models import Judge
from judgeval_site import bulk
from runs.models import Attempt, Run, Score
from runs.states import ACTIVE, UNSTARTED, Purpose

PLAYGROUND, PLAYGROUND_TRACES = "Playground", "Playground traces"
KEPT_FOR = timedelta(hours=1)
ATTEMPTS_PER_TRANSACTION = 1000


def discard_leftovers() -> None:
    old = Run.objects.filter(changed_at__lt=timezone.now() - KEPT_FOR)
    for run in old.filter(status=UNSTARTED):
        _discard_in_parts(run)
    for run in old.filter(purpose=Purpose.TRIAL, name=PLAYGROUND).exclude(status__in=ACTIVE):
        with suppress(ProtectedError):  # a later run has reused one of its verdicts
            _discard_trial(run)


def _discard_in_parts(run: Run) -> None:
    while ids := list(run.attempts.values_list("pk", flat=True)[:ATTEMPTS_PER_TRANSACTION]):
        with bulk.turn():
            Score.objects.filter(attempt__in=ids)._raw_delete(Score.objects.db)
            Attempt.objects.filter(pk__in=ids)._raw_delete(Attempt.objects.db)
    run.delete()


@transaction.atomic
def _discard_trial(run: Run) -> None:
    draft, dataset = run.judge_versions[0].judge_id, run.dataset_version.dataset_id
    run.delete()
    Judge.objects.filter(pk=draft).delete()
    Dataset.objects.filter(pk=dataset, name=PLAYGROUND_TRACES).exclude(Dataset.live).delete()
