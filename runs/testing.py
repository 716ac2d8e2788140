"""Runs of a test config, and runs that judge a finished run's traces again."""

from collections.abc import Sequence
from contextlib import nullcontext
from typing import Annotated, Any
from uuid import UUID, uuid4

from django.db import transaction
from msgspec import Meta, Struct

from datasets.models import DatasetVersion
from datasets.slicing import sliced
from judges import versioning
from judges.lookup import judges_of
from judges.models import JudgeVersion
from judges.specs import parse_spec
from judgeval_site import bulk, jsontext, limits
from judgeval_site.errors import Conflict, Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.models import Project, User
from judgeval_site.sampling import random_sample
from runs import gates, reporting
from runs.analysis.comparison import comparable, lacking_in
from runs.configs import Choice, versions_of
from runs.models import Run, Score, TestConfig
from runs.starting import Planned, start_run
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
            raise Conflict("The run with that id is still being set up. Send this again in a moment.")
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


def make_comparable(baseline: Run, run: Run, user: User | None) -> None:
    """Rescores the baseline, if it lacks some of the run's judges and has not been rescored with them."""
    declared = baseline.dataset_version.schema["properties"]
    fits = all(name in declared for version in run.judge_versions for name in version.spec.fields_read)
    if fits and lacking_in(comparable(baseline, run), run):
        own = [each for each in baseline.judge_versions if each.kind == "external"]
        rescore(baseline, user, [each for each in run.judge_versions if each.kind != "external"] + own, like=run)


def rescore(parent: Run, user: User | None, versions: Sequence[JudgeVersion], like: Run | None = None) -> Run:
    """A child run on the same traces. The agent is not called, and unchanged verdicts are reused."""
    if parent.status != Status.COMPLETED:
        raise Conflict("Only a completed run can be rescored.")
    versions, like = list(dict.fromkeys(versions)), like or parent
    names = {version.judge.name for version in versions}
    kept = ("project", "config", "purpose", "dataset_version", "repetitions", "has_agent", "parameters", "tags")
    run = Run(
        name=f"{parent.name[:180]} (rescored)",
        parent=parent,
        pass_condition=like.pass_condition if names >= set(like.pass_condition.get("judges", [])) else {},
        gate=parent.gate if like is parent and names >= {each.judge.name for each in parent.judge_versions} else {},
        created_by=user,
        **{name: getattr(parent, name) for name in (*kept, "git_commit", "git_branch", "baseline")},
    )
    planned = list(map(Planned._make, parent.attempts.order_by("pk").values_list(*Planned._fields)))
    with transaction.atomic() if any(each.kind == "external" for each in versions) else nullcontext():
        start_run(run, versions, planned)
        if run.is_open:
            _copy_external_scores(parent, run)
            reporting.seal(run.pk)
    return run


def _copy_external_scores(parent: Run, run: Run) -> None:
    key = ("attempt__revision", "attempt__repetition", "version")
    posted = {row[:3]: row[3] for row in parent.scores.filter(posted__isnull=False).values_list(*key, "posted")}
    rows = run.scores.filter(version__kind="external").values_list(*key, "pk")
    bulk.update(Score, ["posted"], [(jsontext.dumps(posted[row[:3]]), row[3]) for row in rows if row[:3] in posted])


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
