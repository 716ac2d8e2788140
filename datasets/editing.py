"""Creating datasets and changing their examples. Each change that changes something makes one version."""

from collections.abc import Iterable
from typing import Any

from django.utils import timezone

from datasets.drafts import CLAIM_LIFETIME, Draft, next_version
from datasets.examples import Example
from datasets.models import Dataset
from datasets.schemas import Schema
from judgeval_site.projects.models import Project, User


def create_dataset(
    project: Project, user: User | None, name: str, schema: Any, examples: Iterable[Example], description: str = ""
) -> Dataset:
    checked_schema = Schema(schema)
    # Archived, and so out of sight, until its first version is published.
    dataset = Dataset(project=project, name=name, description=description, created_by=user)
    dataset.archived_at = timezone.now()
    with dataset.claiming_name():
        if Dataset.objects.within(project).filter(name=name).exists():
            raise dataset.name_is_taken()
        dataset.save()
    unpublished = Dataset.objects.filter(current_version=None)
    unpublished.filter(writer_until__lt=timezone.now() - CLAIM_LIFETIME).delete()
    try:
        with next_version(dataset, user, checked_schema) as draft:
            draft.put(examples)
    except BaseException:
        unpublished.filter(pk=dataset.pk).delete()
        raise
    return dataset


def put_examples(dataset: Dataset, user: User | None, examples: Iterable[Example]) -> Draft:
    with next_version(dataset, user) as draft:
        draft.put(examples)
    return draft


def remove_examples(dataset: Dataset, user: User | None, example_ids: Iterable[str]) -> Draft:
    with next_version(dataset, user) as draft:
        draft.remove(example_ids)
    return draft


def overwrite_dataset(dataset: Dataset, user: User | None, schema: Any, examples: Iterable[Example]) -> None:
    """Replaces the schema and every example. Earlier versions stay as they were."""
    with next_version(dataset, user, Schema(schema)) as draft:
        draft.clear()
        draft.put(examples)
