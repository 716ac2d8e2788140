"""Running a judge on what people have labelled."""

from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any
from uuid import UUID

from django.db.models import QuerySet

from datasets.models import Dataset
from judges.labeling.recording import Circumstances, NewLabel, Rater, on_scale, record_ruling
from judges.labeling.truth import Labelled, Subject, labelled, labels_stamp, revisions_in
from judges.labeling.visibility import default_visible_fields
from judges.models import JudgeVersion
from judgeval_site.errors import Refusal
from judgeval_site.projects.models import User
from runs.alignment.cards import Card, card_of
from runs.alignment.models import Consultation
from runs.memos import remembered
from runs.models import Run, Score
from runs.starting import Planned, start_run
from runs.states import Purpose, Status

FEWEST_FOR_A_BADGE = 10


def labels_on(dataset: Dataset, version: JudgeVersion) -> Labelled:
    return labelled(version, dataset.pk, revisions_in(dataset.current))


def score_subjects(
    dataset: Dataset,
    versions: Sequence[JudgeVersion],
    subjects: Collection[Subject],
    user: User | None,
    times: int = 1,
    **options: Any,
) -> Run:
    """One example may have been labelled with several traces. Each is an attempt of its own."""
    revisions, attempts, planned = revisions_in(dataset.current), Counter[str](), []
    for example_id, trace_id in sorted(
        (each for each in subjects if each[0] in revisions), key=lambda each: revisions[each[0]]
    ):
        for _ in range(times):
            attempts[example_id] += 1
            planned.append(Planned(revisions[example_id], attempts[example_id], trace_id))
    run = Run(project=dataset.project, dataset_version=dataset.current, created_by=user, **options)
    return start_run(run, versions, planned)


def align(
    dataset: Dataset, versions: Sequence[JudgeVersion], user: User | None, spending_cap: float | None = None
) -> Run:
    if versions[0].kind == "external":
        raise Refusal("An external judge is run by its client. Its card can be read for any run that has its scores.")
    if not (truths := labels_on(dataset, versions[0]).truths):
        raise Refusal(f"{dataset} has no labels that count for {versions[0]}. Label some first.")
    name = f"Alignment of {versions[0]}"[:200]
    run = score_subjects(
        dataset, versions, truths, user, name=name, purpose=Purpose.ALIGNMENT, spending_cap=spending_cap
    )
    note_consultation(run, versions[0], user, opened_rows=False)
    return run


def note_consultation(run: Run, version: JudgeVersion, user: User | None, opened_rows: bool) -> None:
    where = {"judge_id": version.judge_id, "dataset_id": run.dataset_version.dataset_id, "run": run, "user": user}
    if not Consultation.objects.filter(**where, opened_rows=opened_rows).exists():
        Consultation.objects.create(**where, opened_rows=opened_rows)


def consultations(version: JudgeVersion, dataset: Dataset) -> dict[str, int]:
    opened = list(
        Consultation.objects.filter(judge=version.judge_id, dataset=dataset).values_list("opened_rows", flat=True)
    )
    return {"scored": opened.count(False), "opened": opened.count(True)}


def alignment_runs(version: JudgeVersion, dataset: Dataset | None = None) -> QuerySet[Run]:
    """The latest first."""
    runs = Run.objects.within(version.judge.project_id).filter(purpose=Purpose.ALIGNMENT, judges__version=version)
    runs = (
        runs.exclude(status=Status.CANCELLED)
        .select_related("project", "dataset_version__dataset")
        .order_by("-created_at")
    )
    return runs.filter(dataset_version__dataset=dataset) if dataset else runs


def validation_of(version: JudgeVersion) -> Card | None:
    """The card of the version's latest alignment run, if its held-out part says anything."""
    run = alignment_runs(version).filter(status=Status.COMPLETED).first()
    card = run and card_of(run, version)
    return card if card and card.held_out.n >= FEWEST_FOR_A_BADGE else None


def correct_label(score: Score, user: User, value: Any, note: str) -> None:
    """As a ruling, so that the votes stay. It is marked as made in sight of the verdict."""
    attempt, version = score.attempt, score.version
    ruling = NewLabel(attempt.revision, attempt.trace_id, Rater.of(user).ruling(), on_scale(version, value), note)
    seen = default_visible_fields(score.run.dataset_version, [version])
    record_ruling(version, user, ruling, Circumstances(seen, after_verdict=True))


def label_counts(dataset: Dataset, version: JudgeVersion, run: Run | None) -> dict[str, int]:
    def count() -> dict[str, int]:
        found = labels_on(dataset, version)
        return {"labelled": len(found.truths), "stale": len(found.stale), "earlier": len(found.earlier)}

    if run is None:
        return count()
    return remembered(
        run, f"labels {version.pk}", dict[str, int], count, labels_stamp(version.judge_id), dataset.current.number
    )


def prepare(run_id: UUID) -> None:
    run = Run.objects.get(pk=run_id)
    for version in run.judge_versions:
        card_of(run, version)
        label_counts(run.dataset_version.dataset, version, run)
