"""Spot-checks of a run, and its pass rate corrected for the judge's errors."""

from collections import Counter

from msgspec import Struct

from judges.labeling.models import Assignment, Item, Label, Sampling, Session, State
from judges.labeling.sessions import Setup, create_session
from judges.labeling.truth import Vote, truth_of, votes_in
from judges.models import JudgeVersion
from judgeval_site import bulk
from judgeval_site.errors import Conflict, Refusal
from judgeval_site.projects.access import Access
from runs.alignment.inference import Sample, corrected, labels_for_width
from runs.models import Run
from runs.states import ScoreState, Status

FEWEST_LABELS = 10
USUAL_WIDTH = 0.1


class CorrectedRate(Struct):
    raw: float | None
    estimate: float | None = None
    low: float | None = None
    high: float | None = None
    sampled: int = 0
    n: int = 0  # labelled
    unresolved: int = 0  # skipped or tied; the interval allows for either answer
    more_labels: int | None = None  # for the width asked for; None if no number would do
    note: str = ""


def spot_checks(run: Run, version: JudgeVersion) -> list[Session]:
    return list(
        Session.objects.filter(run_id=run.pk, is_spot_check=True, questions__version=version).order_by("created_at")
    )


def _verdicts(run: Run, version: JudgeVersion) -> list[tuple]:
    scored = run.scores.filter(version=version, state=ScoreState.SCORED)
    return bulk.rows(scored.values_list("attempt__revision", "attempt__trace_id", "passed"))


def start_spot_check(access: Access, run: Run, version: JudgeVersion, size: int) -> Session:
    """A blind session on a random sample of what the judge scored, and no earlier spot-check drew."""
    if run.status != Status.COMPLETED:
        raise Conflict("Only a completed run can be spot-checked.")
    if not version.spec.has_pass_rule:
        raise Refusal(f"{version} does not say what passes, so it has no pass rate to correct.")
    drawn = set(Item.objects.filter(session__in=spot_checks(run, version)).values_list("revision", "trace_id"))
    subjects = [row[:2] for row in _verdicts(run, version) if row[:2] not in drawn]
    setup = Setup(name=f"Spot-check of {run}"[:200], size=size)
    session = create_session(access, run.dataset_version, [version], setup, subjects, Sampling.RANDOM, run.pk)
    Session.objects.filter(pk=session.pk).update(is_spot_check=True)
    return session


def corrected_rate(run: Run, version: JudgeVersion, width: float = USUAL_WIDTH) -> CorrectedRate:
    tally, sessions = run.totals.judges[version.pk], spot_checks(run, version)
    decided = tally.passed + tally.failed
    found = CorrectedRate(
        tally.passed / decided if decided else None, sampled=sum(each.item_count for each in sessions)
    )
    answers = _answers(sessions, version) if sessions else {}
    found.n = sum(answer is not None for answer in answers.values())
    found.unresolved = len(answers) - found.n
    if found.n < FEWEST_LABELS:
        found.note = f"It needs {FEWEST_LABELS} labels from a spot-check of this run, and has {found.n}."
        return found
    verdicts = _verdicts(run, version)
    first = {row[:2]: bool(row[2]) for row in reversed(verdicts)}
    seen = [(answer, first[subject]) for subject, answer in answers.items() if subject in first]
    rest = (tally.passed - sum(verdict for _, verdict in seen), len(verdicts) - len(seen))

    def sample(unresolved_as: bool | None) -> Sample:
        return Counter(
            (bool(a if a is not None else v if unresolved_as is None else unresolved_as), v) for a, v in seen
        )

    # Where the agent itself failed, there is nothing to correct.
    share = len(verdicts) / decided
    likely, worst, best = (corrected(sample(each), *rest) for each in (None, False, True))
    found.estimate = share * likely.value
    found.low, found.high = share * min(worst.low, likely.low), share * max(best.high, likely.high)
    found.more_labels = 0 if found.high - found.low <= width else labels_for_width(sample(None), *rest, width / share)
    return found


def _answers(sessions: list[Session], version: JudgeVersion) -> dict[tuple[int, str], bool | None]:
    """Whether people pass each sampled subject, or None where it was skipped or tied."""
    latest = {
        (vote.item_id, vote.rater): vote
        for vote in votes_in(Label.objects.filter(item__session__in=sessions, version=version).order_by("pk"))
    }
    by_item: dict[int, list[Vote]] = {}
    for vote in latest.values():
        if vote.value_text is not None:
            by_item.setdefault(vote.item_id, []).append(vote)
    skipped = set(Assignment.objects.filter(session__in=sessions, state=State.SKIPPED).values_list("item", flat=True))
    answers: dict[tuple[int, str], bool | None] = {}
    items = list(Item.objects.filter(session__in=sessions).order_by("pk").values_list("pk", "revision", "trace_id"))
    for pk, revision, trace_id in items:
        if pk in by_item or pk in skipped:
            value = truth_of(version.spec, by_item[pk]).value if pk in by_item else None
            answers[revision, trace_id] = None if value is None else version.spec.passes(value)
    return answers
