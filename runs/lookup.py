from django.db.models import Prefetch, QuerySet

from judges.lookup import find_judge, find_judge_version
from judges.models import JudgeVersion
from judgeval_site.errors import NotFound
from judgeval_site.projects import names
from judgeval_site.projects.models import Project
from judgeval_site.projects.scoping import ScopedQuerySet
from runs.configs import Choice
from runs.models import ConfigJudge, Run, TestConfig
from runs.states import Purpose


def with_judges(configs: ScopedQuerySet[TestConfig]) -> ScopedQuerySet[TestConfig]:
    judges = ConfigJudge.objects.select_related("judge__prod", "judge__project", "pinned")
    return configs.select_related("project", "dataset__current_version").prefetch_related(Prefetch("judges", judges))


def configs_of(project: Project) -> QuerySet[TestConfig]:
    return with_judges(TestConfig.objects.within(project)).order_by("name")


def find_config(project: Project, reference: str) -> TestConfig:
    return with_judges(TestConfig.objects.all()).named(project, reference)


def runs_of(project: Project) -> ScopedQuerySet[Run]:
    related = ("project", "config", "dataset_version__dataset")
    return Run.objects.within(project).select_related(*related).order_by("-created_at")


def tests_run_in(project: Project) -> ScopedQuerySet[Run]:
    return runs_of(project).filter(purpose=Purpose.TEST)


def find_version_in(run: Run, reference: str) -> JudgeVersion:
    """By the judge's name or id, or as `name@1.2` where the run has several of its versions."""
    for version in run.judge_versions:
        if reference in (version.judge.name, str(version.judge_id), f"{version.judge.name}@{version.number}"):
            return version
    raise NotFound(
        f"This run has no judge {reference!r}. It has: {', '.join(each.judge.name for each in run.judge_versions)}."
    )


def find_run(project: Project, run_id: str) -> Run:
    if names.as_id(run_id) is None:
        raise NotFound(f"This project has no run {run_id!r}. Runs are addressed by id.")
    return runs_of(project).find(project, pk=run_id)


def find_choice(project: Project, judge_reference: str, version: str | None) -> Choice:
    judge = find_judge(project, judge_reference)
    return Choice(judge, None if version in (None, "", "prod") else find_judge_version(judge, version))
