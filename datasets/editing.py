"""Creating datasets and changing their examples. Each change that changes something makes one version."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from django.utils import timezone

from datasets.drafts import CLAIM_LIFETIME, Draft, next_version
from datasets.examples import BadExamples, Example
from datasets.models import Dataset, DatasetVersion
from datasets.schemas import Schema
from judgeval_site import bulk
from judgeval_site.projects.models import Project, User


@contextmanager
def new_dataset(
    project: Project, user: User | None, name: str, schema: Any, description: str = "", hidden: bool = False
) -> Iterator[Draft]:
    """A hidden dataset is reached only through the runs made on it, and its name need not be free."""
    checked_schema = Schema(schema)
    # Archived, and so out of sight, until its first version is published.
    dataset = Dataset(project=project, name=name, description=description, created_by=user)
    dataset.archived_at = timezone.now()
    with dataset.claiming_name():
        if not hidden and Dataset.objects.within(project).filter(name=name).exists():
            raise dataset.name_is_taken()
        dataset.save()
    unpublished = Dataset.objects.filter(current_version=None)
    unpublished.filter(writer_until__lt=timezone.now() - CLAIM_LIFETIME).delete()
    try:
        with next_version(dataset, user, checked_schema, hidden) as draft:
            yield draft
    except BaseException:
        unpublished.filter(pk=dataset.pk).delete()
        raise


def create_dataset(
    project: Project,
    user: User | None,
    name: str,
    schema: Any,
    examples: Iterable[Example],
    description: str = "",
    hidden: bool = False,
) -> Dataset:
    with new_dataset(project, user, name, schema, description, hidden) as draft:
        draft.put(examples)
    return draft.dataset


@contextmanager
def extended(dataset: Dataset, user: User | None, extend: Callable[[dict], dict]) -> Iterator[Draft]:
    """A draft whose schema gains optional fields. Only rows that already held such a field could break it."""
    with next_version(dataset, user) as draft:
        draft.schema = Schema(extend(dataset.current.schema))
        if draft.schema.columns.keys() & set(dataset.current.undeclared_fields):
            _put_again(draft, examples_of(dataset.current))
            draft.forget_given_ids()
        yield draft


def put_examples(dataset: Dataset, user: User | None, examples: Iterable[Example]) -> Draft:
    with next_version(dataset, user) as draft:
        draft.put(examples)
    return draft


def remove_examples(dataset: Dataset, user: User | None, example_ids: Iterable[str]) -> Draft:
    with next_version(dataset, user) as draft:
        draft.remove(example_ids)
    return draft


def overwrite_dataset(dataset: Dataset, user: User | None, schema: Any, examples: Iterable[Example]) -> Draft:
    """Replaces the schema and every example. One whose id and content stay keeps its labels."""
    with next_version(dataset, user, Schema(schema)) as draft:
        for name in dataset.current.undeclared_fields:
            draft.forget_field(name)
        draft.put(examples)
        draft.keep_only_those_put()
    return draft


def restore_version(version: DatasetVersion, user: User | None) -> Draft:
    """Makes a new version with this one's content."""
    return overwrite_dataset(version.dataset, user, version.schema, examples_of(version))


def change_schema(dataset: Dataset, user: User | None, schema: Any, fill: dict[str, Any] | None = None) -> Draft:
    """Checked against every example and config. `fill` gives values to the examples that lack a field."""
    with next_version(dataset, user, Schema(schema)) as draft:
        _put_again(draft, examples_of(dataset.current, fill))
    return draft


def examples_of(version: DatasetVersion, fill: dict[str, Any] | None = None) -> Iterator[Example]:
    own_trace = not version.trace_column
    for chunk in bulk.walk(version.revisions(), "position"):
        for each in chunk:
            fields = each.fields | {name: value for name, value in (fill or {}).items() if name not in each.fields}
            yield Example(fields, each.example_id, each.metadata, each.trace_id if own_trace else "")


def _put_again(draft: Draft, examples: Iterable[Example]) -> None:
    try:
        draft.put(examples)
    except BadExamples as bad:
        raise BadExamples(bad.problems, "The examples do not fit this schema. ") from None
