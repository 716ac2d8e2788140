"""Which model is enough, how steady a judge is, and which subjects are worth labeling next."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations
from typing import Any

from django.db.models import Avg, Count, Q
from msgspec import Struct

from datasets.models import Dataset
from judges import versioning
from judges.labeling.models import Sampling, Session
from judges.labeling.sessions import Setup, create_session
from judges.labeling.truth import revisions_in
from judges.models import JudgeVersion
from judgeval_site import limits
from judgeval_site.errors import Refusal
from judgeval_site.projects.access import Access
from judgeval_site.sampling import random_sample
from runs.alignment.aligning import labels_on, note_consultation, score_subjects
from runs.alignment.cards import card_of
from runs.alignment.figures import Figures, class_of
from runs.alignment.models import Study
from runs.models import Exchange, Score
from runs.states import Purpose, ScoreState
from runs.statistics import Estimate, bounded_mean, moments

MOST_MODELS = 10


class ModelResult(Struct):
    model: str
    figures: Figures
    errors: int
    cost_per_thousand: float | None
    mean_seconds: float | None
    self_agreement: Estimate | None  # how often two repetitions give the same value
    repeated: int


def start_study(
    access: Access,
    version: JudgeVersion,
    dataset: Dataset,
    models: Sequence[str],
    repetitions: int,
    unlabelled: int = 0,
    spending_cap: float | None = None,
) -> Study:
    if version.kind != "prompt" or not 1 <= len(models) <= MOST_MODELS or not 1 <= repetitions <= limits.REPETITIONS:
        raise Refusal(f"A study runs a prompt judge on 1 to {MOST_MODELS} models, 1 to {limits.REPETITIONS} times.")
    subjects = set(labels_on(dataset, version).truths)
    if unlabelled:
        examples = dataset.current.revisions().values_list("example_id", "trace_id")
        subjects.update(random_sample([each for each in examples if each not in subjects], unlabelled))
    trials = [
        versioning.trial_version(access.project, access.user, each[:200], versioning.revised(version, {"model": each}))
        for each in dict.fromkeys(models)
    ]
    options = {
        "name": f"Models for {version}"[:200],
        "purpose": Purpose.TRIAL,
        "reuse": False,
        "spending_cap": spending_cap,
    }
    run = score_subjects(dataset, trials, subjects, access.user, repetitions, **options)
    note_consultation(run, version, access.user, opened_rows=False)
    return Study.objects.create(version=version, run=run, repetitions=repetitions)


def results_of(study: Study) -> list[ModelResult]:
    found = []
    for trial in study.run.judge_versions:
        calls = Exchange.objects.filter(score__run=study.run, score__version=trial)
        spent = calls.aggregate(
            mean_cost=Avg("cost"), mean_seconds=Avg("seconds"), unpriced=Count("pk", Q(cost=None, usage__isnull=False))
        )
        cost = None if spent["unpriced"] or spent["mean_cost"] is None else 1000 * spent["mean_cost"]
        repeats = [
            each for each in _values_by_subject(study.run.scores.filter(version=trial), trial).values() if len(each) > 1
        ]
        steady = moments(
            sum(a == b for a, b in combinations(each, 2)) / (len(each) * (len(each) - 1) / 2) for each in repeats
        )
        errors = study.run.totals.judges[trial.pk].states.get("error", 0)
        card = card_of(study.run, trial, study.version)
        figures = Figures(**{name: getattr(card, name) for name in Figures.__struct_fields__})
        found.append(
            ModelResult(
                trial.model,
                figures,
                errors,
                cost,
                spent["mean_seconds"],
                steady and bounded_mean(*steady, 0, 1),
                len(repeats),
            )
        )
    return found


def _values_by_subject(scores: Any, version: JudgeVersion) -> dict[tuple[int, str], list[Any]]:
    values = defaultdict(list)
    for revision, trace_id, value in scores.filter(state=ScoreState.SCORED).values_list(
        "attempt__revision", "attempt__trace_id", "value"
    ):
        values[revision, trace_id].append(class_of(version.spec, value))
    return values


def targeted_session(access: Access, version: JudgeVersion, dataset: Dataset, size: int) -> Session:
    """Of the unlabelled subjects on which the judge's versions, models or repetitions disagree the most."""
    alike = version.judge.versions.filter(meaning=version.meaning)
    studies = Study.objects.filter(version__in=alike).values("run")
    scores = Score.objects.filter(Q(version__in=alike) | Q(run__in=studies), run__dataset_version__dataset=dataset)
    example_ids = {pk: example_id for example_id, pk in revisions_in(dataset.current).items()}
    known = labels_on(dataset, version).truths
    unsure = {
        subject: max(map(values.count, set(values))) / len(values)
        for subject, values in _values_by_subject(scores, version).items()
        if len(set(values)) > 1 and subject[0] in example_ids and (example_ids[subject[0]], subject[1]) not in known
    }
    if not unsure:
        raise Refusal(
            "No unlabelled example has verdicts that differ. "
            "Compare models, or repetitions, on some unlabelled ones first."
        )
    subjects = sorted(unsure, key=unsure.__getitem__)[:size]
    return create_session(
        access, dataset.current, [version], Setup(name=f"Hard cases for {version}"[:200]), subjects, Sampling.TARGETED
    )
