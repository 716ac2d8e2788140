"""A judge version's report card."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct, field, structs

from judges.labeling.agreement import People, between_people
from judges.labeling.truth import labels_stamp
from judges.models import JudgeVersion
from judges.scales import value_label
from judgeval_site.template_helpers import percent
from runs.alignment.figures import Figures, Pairs, class_of, figures_of
from runs.alignment.pairing import HELD_OUT, TUNING, Pair, pair_up
from runs.memos import remembered
from runs.models import Run
from runs.states import ScoreState

ENOUGH_TO_JUDGE = 30
STRONG, MODERATE = 0.6, 0.4
PLOTTED = 400


class LeftOut(Struct):
    judge_errors: int = 0
    not_applicable: int = 0
    not_scored: int = 0
    unresolved: int = 0  # tied votes
    targeted: int = 0
    stale: int = 0
    earlier_rubric: int = 0
    no_longer_held_out: int = 0  # still in the overall figures


class Card(Figures, kw_only=True):
    """The overall figures, and those of each part."""

    tuning: Figures
    held_out: Figures
    people: People
    left_out: LeftOut = field(default_factory=LeftOut)
    model_labelled: int = 0
    verdict: str = ""
    points: list[tuple[float, float, int]] = []  # truth, the judge's number, and how often
    # The score, its part, the true class and the judge's.
    disagreements: list[tuple[int, str, str, str]] = []


def card_of(run: Run, version: JudgeVersion, asked: JudgeVersion | None = None, where: Sequence[str] = ()) -> Card:
    if where:
        return _card(run, version, asked, where)
    stamp = labels_stamp((asked or version).judge_id)
    return remembered(run, f"card {version.pk}", Card, lambda: _card(run, version, asked, ()), stamp)


def _card(run: Run, version: JudgeVersion, asked: JudgeVersion | None, where: Sequence[str]) -> Card:
    found, scale = pair_up(run, version, asked, where), version.spec
    left_out = LeftOut(stale=found.stale, earlier_rubric=found.earlier)
    groups: dict[tuple, list[int]] = {}
    for pair in found.pairs:
        truth = pair.truth
        if pair.value is not None and truth.value is not None:
            groups.setdefault(
                (pair.part, truth.targeted, truth.by_model, truth.value, truth.middle, pair.value), []
            ).append(pair.score_id)
        else:
            _count_left_out(pair, left_out)
    parts: dict[str, Pairs] = {part: Counter() for part in ("all", TUNING, HELD_OUT, "")}
    by_model, disagreements = 0, []
    for (part, targeted, is_by_model, *values), ids in groups.items():
        key = (values[0], values[1], values[2])
        parts[part][key] += len(ids)
        parts["all"][key] += 0 if targeted else len(ids)
        left_out.targeted += len(ids) * targeted
        by_model += len(ids) * is_by_model
        if (true := class_of(scale, key[1])) != (given := class_of(scale, key[2])):
            disagreements += [(pk, part, value_label(true), value_label(given)) for pk in ids]
    left_out.no_longer_held_out = parts[""].total()
    card = Card(
        **structs.asdict(figures_of(scale, +parts["all"])),
        tuning=figures_of(scale, parts[TUNING]),
        held_out=figures_of(scale, parts[HELD_OUT]),
        people=between_people(scale, (pair.truth.votes for pair in found.pairs if not pair.truth.targeted)),
        left_out=left_out,
        model_labelled=by_model,
        disagreements=sorted(disagreements),
    )
    if scale.score_type == "numeric":
        card.points = _points(parts["all"], *scale.bounds)
    card.verdict = _in_a_sentence(card)
    return card


def _count_left_out(pair: Pair, left_out: LeftOut) -> None:
    if pair.state == ScoreState.ERROR:
        left_out.judge_errors += 1
    elif pair.state == ScoreState.NOT_APPLICABLE:
        left_out.not_applicable += 1
    elif pair.state == ScoreState.SCORED:
        left_out.unresolved += 1
    else:
        left_out.not_scored += 1


def _points(pairs: Pairs, low: float, high: float) -> list[tuple[float, float, int]]:
    """On a grid, so that the plot has a bounded number of dots."""
    cell = (high - low) / PLOTTED**0.5
    points: Counter[tuple[float, ...]] = Counter()
    for (truth, _, value), count in pairs.items():
        points[tuple(low + cell * round((each - low) / cell) for each in (truth, value))] += count
    return [(x, y, count) for (x, y), count in points.items() if count]


def _in_a_sentence(card: Card) -> str:
    part = card.held_out
    if part.n < ENOUGH_TO_JUDGE:
        return (
            f"There are too few held-out labels ({part.n}) to say whether "
            f"this judge can be trusted. It takes about {ENOUGH_TO_JUDGE}."
        )
    is_weighted = part.weighted_kappa is not None
    value, low, high = (getattr(part, f"{'weighted_' * is_weighted}kappa{end}") for end in ("", "_low", "_high"))
    if value is None or sum(bool(each.n) for each in part.classes) < 2:
        return (
            "The held-out labels are all the same, so they cannot show "
            "that this judge tells good from bad. Label some that differ."
        )
    lead = (
        f"On {part.n:,} held-out subjects it agrees {percent(part.accuracy)} of the time, "
        f"with {'weighted ' * is_weighted}kappa {value:.2f}"
    )
    if low >= STRONG:
        advice = "That is strong agreement, and supports using it in a gate."
    elif low >= MODERATE:
        advice = "That supports comparing runs with it. Spot-check before you rely on its pass rate."
    elif high < MODERATE:
        advice = "That is weak agreement, and does not support using it in a gate."
    else:
        advice = "The labels leave open whether that is weak or good. Label more, or improve the rubric."
    if card.people.alpha is not None and card.people.alpha < MODERATE:
        advice += " People agree poorly with each other too, so clarify the question first."
    return f"{lead}. {advice}" + (
        " Some of the labels are model-labelled, so this is not agreement with people." * bool(card.model_labelled)
    )
