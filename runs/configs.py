"""Test configs, and keeping each one's judges able to read its dataset."""

from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

from django.db import transaction
from django.dispatch import receiver

from datasets.drafts import schema_changing
from datasets.models import Dataset
from datasets.schemas import Schema
from judges.models import Judge, JudgeVersion
from judgeval_site import limits
from judgeval_site.errors import Conflict, Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.models import User
from judgeval_site.projects.scoping import removing
from runs.criteria import checked_criteria
from runs.models import ConfigJudge, TestConfig


class Choice(NamedTuple):
    judge: Judge
    pinned: JudgeVersion | None = None  # None follows `prod`


def check_judges_fit(versions: Iterable[JudgeVersion], dataset: Dataset, declared: Collection[str]) -> None:
    for version in versions:
        if unknown := version.spec.fields_missing_from(declared):
            raise Refusal(
                f"The judge {version.judge.name!r} (v{version.number}) uses {{{{{unknown[0]}}}}}, which is not a "
                f"field of the dataset {dataset.name!r}. Its fields are: {', '.join(declared) or 'none'}."
            )


def create_config(
    dataset: Dataset, user: User | None, name: str, choices: Sequence[Choice], description: str = "", **criteria: Any
) -> TestConfig:
    config = TestConfig(project=dataset.project, dataset=dataset, name=name, description=description, created_by=user)
    with transaction.atomic():
        with config.claiming_name():
            config.save()
        configure(config, choices, **criteria)
    return config


@transaction.atomic
def configure(config: TestConfig, choices: Sequence[Choice], **criteria: Any) -> None:
    """Sets the judges, and any of `gate`, `pass_condition` and `baseline_branch`. Runs already made keep theirs."""
    choices = list(dict.fromkeys(choices))
    if not 1 <= len(choices) <= limits.JUDGES_PER_RUN:
        raise Refusal(f"A test config needs 1 to {limits.JUDGES_PER_RUN} judges.")
    if strangers := [choice.judge for choice in choices if choice.judge.project_id != config.project_id]:
        raise Refusal(f"The judge {strangers[0].name!r} and the dataset are in different projects.")
    versions = [choice.pinned or choice.judge.current for choice in choices]
    check_judges_fit(versions, config.dataset, config.dataset.current.schema["properties"])
    wanted = (criteria.get(name, getattr(config, name)) for name in ("gate", "pass_condition"))
    config.gate, config.pass_condition = checked_criteria(versions, *wanted)
    config.baseline_branch = storable(criteria.get("baseline_branch", config.baseline_branch))
    config.save(update_fields=["gate", "pass_condition", "baseline_branch"])
    config.judges.all().delete()
    ConfigJudge.objects.bulk_create(ConfigJudge(config=config, **choice._asdict()) for choice in choices)


def choices_of(config: TestConfig) -> list[Choice]:
    return [Choice(entry.judge, entry.pinned) for entry in config.judges.all()]


def versions_of(config: TestConfig, overrides: Sequence[Choice] = ()) -> list[JudgeVersion]:
    """The versions that a run of `config` would use. Each override replaces the config's own for that judge."""
    own = choices_of(config)
    judges = dict.fromkeys(choice.judge for choice in own)
    if strangers := [choice.judge for choice in overrides if choice.judge not in judges]:
        raise Refusal(f"The test config {config.name!r} does not use the judge {strangers[0].name!r}.")
    versions: list[JudgeVersion] = []
    for judge in judges:
        chosen = [each for each in overrides if each.judge == judge] or [each for each in own if each.judge == judge]
        versions += (choice.pinned or choice.judge.current for choice in chosen)
    return list(dict.fromkeys(versions))


@receiver(schema_changing)
def keep_configs_runnable(dataset: Dataset, schema: Schema, **signal: Any) -> None:
    for config in TestConfig.objects.within(dataset.project).filter(dataset=dataset):
        try:
            check_judges_fit(versions_of(config), dataset, schema.columns)
        except Refusal as refusal:
            raise Refusal(f"This schema would break the test config {config.name!r}. {refusal}") from None


@receiver(removing, sender=Dataset)
def remove_configs_of_dataset(record: Dataset, user: User | None, **signal: Any) -> None:
    for config in TestConfig.objects.within(record.project).filter(dataset=record):
        config.remove(user)


@receiver(removing, sender=Judge)
def keep_judges_in_use(record: Judge, **signal: Any) -> None:
    if config := TestConfig.objects.within(record.project).filter(judges__judge=record).first():
        raise Conflict(f"The test config {config.name!r} uses the judge {record.name!r}. Take it out of there first.")
