"""Runs of a test config."""

from collections.abc import Sequence
from typing import Annotated, Any
from uuid import UUID, uuid4

from msgspec import Meta, Struct

from datasets.models import DatasetVersion
from datasets.slicing import sliced
from judges import versioning
from judges.lookup import judges_of
from judges.models import JudgeVersion
from judges.specs import parse_spec
from judgeval_site import limits
from judgeval_site.errors import Busy, Conflict, Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project, User
from judgeval_site.sampling import random_sample
from runs import gates, reporting
from runs.configs import Choice, versions_of
from runs.models import Run, TestConfig
from runs.rescoring import make_comparable
from runs.starting import start_run
from runs.states import UNSTARTED, Purpose, Status

Short = Annotated[str, Meta(max_length=limits.NAME_LENGTH)]


class Options(Struct, kw_only=True):
    id: UUID | None = None  # chosen by a client, so that it can send its request again
    name: str = ""
    repetitions: int = 1
    reuse: bool = True
    open: bool = False  # an agent's attempts will be reported later
    where: list[str] = []
    sample: Annotated[int, Meta(ge=1, le=limits.SAMPLE_SIZE)] | None = None
    spending_cap: Annotated[float, Meta(gt=0)] | None = None
    parameters: dict[str, Any] = {}
    tags: list[Short] = []
    git_commit: Short = ""
    git_branch: Short = ""


class Plan(Struct):
    """What a run uses: its config's own, unless a request or a push says otherwise."""

    dataset_version: DatasetVersion
    versions: list[JudgeVersion]
    gate: dict[str, Any]
    pass_condition: dict[str, Any]


def plan_of(config: TestConfig, overrides: Sequence[Choice] = ()) -> Plan:
    return Plan(config.dataset.current, versions_of(config, overrides), config.gate, config.pass_condition)


def run_config(
    config: TestConfig,
    user: User | None,
    options: Options | None = None,
    plan: Plan | None = None,
    reports: Sequence[reporting.Report] | None = None,
) -> Run:
    options, plan = options or Options(), plan or plan_of(config)
    if options.id and (earlier := Run.objects.filter(pk=options.id).first()):
        if earlier.config_id != config.pk:
            raise Conflict("That id is taken. Choose a random one.")
        if earlier.status == UNSTARTED:
            raise Busy("The run with that id is still being set up. Send this again in a moment.")
        return earlier
    run = Run(
        id=options.id or uuid4(),
        project=config.project,
        config=config,
        name=options.name or config.name,
        dataset_version=plan.dataset_version,
        gate=plan.gate,
        pass_condition=plan.pass_condition,
        is_open=options.open,
        has_agent=options.open or any(each.tells_of_agent for each in reports or []) or reports == [],
        git_commit=storable(options.git_commit),
        git_branch=storable(options.git_branch),
        baseline=gates.current_baseline(config),
        created_by=user,
        **{name: getattr(options, name) for name in ("repetitions", "reuse", "spending_cap", "parameters", "tags")},
    )
    chosen = sliced(plan.dataset_version, options.where) if options.where or options.sample else None
    if chosen is not None and options.sample:
        chosen = chosen.filter(pk__in=random_sample(list(chosen.values_list("pk", flat=True)), options.sample))
    start_run(run, plan.versions, chosen, reports)
    if run.baseline:
        make_comparable(run.baseline, run, user)
    return run


def external_version(project: Project, user: User | None, name: str, scale: dict[str, Any]) -> JudgeVersion:
    """The version for a client's own evaluator. A new scale makes a new one, which is not promoted."""
    spec = parse_spec(scale | {"kind": "external"})
    judge = judges_of(project).filter(name=storable(name)).first()
    if judge is None:
        return versioning.create_judge(project, user, name, spec).current
    if judge.current.kind != "external":
        raise Conflict(f"The name {name!r} belongs to a {judge.current.kind} judge. Give your evaluator another.")
    same = (each for each in judge.versions.order_by("-pk") if each.spec == spec)
    return next(same, None) or versioning.save_version(judge, user, spec, promote=False)


def pin_baseline(config: TestConfig, run: Run | None) -> None:
    if run and (run.config_id != config.pk or run.status != Status.COMPLETED or run.purpose != Purpose.TEST):
        raise Refusal("A baseline is a completed run of the same test config.")
    config.baseline = run
    config.save(update_fields=["baseline"])
