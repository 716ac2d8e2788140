"""Runs that judge a finished run's traces again."""

from collections.abc import Sequence
from contextlib import nullcontext

from django.db import transaction

from judges.models import JudgeVersion
from judgeval_site import bulk, jsontext
from judgeval_site.errors import Conflict
from judgeval_site.projects.models import User
from runs import reporting
from runs.analysis.comparison import comparable, lacking_in
from runs.models import Run, Score
from runs.starting import Planned, start_run
from runs.states import Status


def make_comparable(baseline: Run, run: Run, user: User | None) -> None:
    """Rescores the baseline, if it lacks some of the run's judges and has not been rescored with them."""
    declared = baseline.dataset_version.schema["properties"]
    fits = not any(version.spec.fields_missing_from(declared) for version in run.judge_versions)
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
