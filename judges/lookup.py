import re

from django.db.models import QuerySet

from judges.models import Judge, JudgeVersion
from judgeval_site.errors import NotFound
from judgeval_site.projects.models import Project

VERSION_NUMBER = re.compile(r"v?([0-9]{1,9})(?:\.([0-9]{1,9}))?")


def judges_of(project: Project) -> QuerySet[Judge]:
    return Judge.objects.within(project).select_related("project", "prod__provider").order_by("name")


def find_judge(project: Project, reference: str) -> Judge:
    return Judge.objects.select_related("project", "prod__provider").named(project, reference)


def find_judge_version(judge: Judge, reference: str | None) -> JudgeVersion:
    """`reference` is `prod` (the default), `latest`, a number such as `1.2`, or a major number for its latest."""
    if not reference or reference in ("prod", "production"):
        return judge.current
    versions = judge.versions.order_by("major", "minor")
    if number := VERSION_NUMBER.fullmatch(reference):
        versions = versions.filter(major=number[1], **({"minor": number[2]} if number[2] else {}))
    version = versions.last() if number or reference == "latest" else None
    if version is None:
        raise NotFound(f"{judge} has no version {reference!r}. Its latest is {judge.latest_version().number}.")
    return version


def judges_lacking_a_model(project: Project) -> list[JudgeVersion]:
    """The `prod` versions that cannot score, because the server has no key or address for their provider."""
    versions = JudgeVersion.objects.filter(pk__in=Judge.objects.within(project).values("prod"))
    asking = versions.select_related("judge__project", "provider").exclude(provider=None).order_by("judge__name")
    return [version for version in asking if version.provider and not version.provider.is_configured]
