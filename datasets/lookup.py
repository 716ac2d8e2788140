from django.db.models import QuerySet

from datasets.models import Dataset, DatasetVersion
from judgeval_site.errors import NotFound
from judgeval_site.projects import names
from judgeval_site.projects.models import Project


def datasets_of(project: Project) -> QuerySet[Dataset]:
    return Dataset.objects.within(project).select_related("project", "current_version").order_by("name")


def find_dataset(project: Project, reference: str) -> Dataset:
    return Dataset.objects.select_related("project", "current_version").named(project, reference)


def find_version(dataset: Dataset, reference: str | int | None) -> DatasetVersion:
    """The version with this number or id, or the current one."""
    if reference in (None, ""):
        return dataset.current
    text = str(reference)
    lookup = {"number": int(text)} if text.isdecimal() and len(text) < 10 else {"pk": names.as_id(text)}
    version = dataset.versions.filter(**lookup).first()
    if version is None:
        raise NotFound(f"{dataset} has no version {text!r}. Its latest is {dataset.current.number}.")
    return version


def dataset_or_name(project: Project, reference: str) -> Dataset | str:
    """What to add to: the dataset, or the name under which to make it."""
    return datasets_of(project).filter(names.matching(reference)).first() or reference
