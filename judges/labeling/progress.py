"""What a session's lead sees: who has done what, how far they agree, and what needs a ruling."""

from typing import Any

from django.db.models import Count, F, Max, Q
from msgspec import Struct

from judges.labeling.agreement import People, between_people
from judges.labeling.models import Item, Label, Session, State
from judges.labeling.recording import Circumstances, NewLabel, Rater, on_scale, record_ruling
from judges.labeling.truth import Vote, value_of, votes_in
from judges.models import JudgeVersion
from judgeval_site.projects.models import User


class Standing(Struct):
    version: JudgeVersion
    people: People
    disputed: list[int]  # ids of items, without those that have a ruling
    ruled: int


def by_person(session: Session) -> list[dict[str, Any]]:
    counts = {
        "done": Count("pk", filter=Q(state=State.DONE)),
        "skipped": Count("pk", filter=Q(state=State.SKIPPED)),
        "flags": Count("pk", filter=Q(flagged=True)),
    }
    rows: Any = session.assignments.values(name=F("user__username")).annotate(**counts, last=Max("changed_at"))
    return list(rows.order_by("-done"))


def standings(session: Session) -> list[Standing]:
    return [_standing(session, version) for version in session.versions]


def _standing(session: Session, version: JudgeVersion) -> Standing:
    by_item: dict[int, list[Vote]] = {}
    for vote in votes_in(Label.objects.filter(item__session=session, version=version, replaced_at=None)):
        by_item.setdefault(vote.item_id, []).append(vote)
    ruled = {item for item, votes in by_item.items() if any(not vote.rater for vote in votes)}
    differing = {item for item, votes in by_item.items() if len({value_of(vote.value_text) for vote in votes}) > 1}
    return Standing(version, between_people(version.spec, by_item.values()), sorted(differing - ruled), len(ruled))


def rule_on(item: Item, version: JudgeVersion, user: User, value: Any, note: str = "") -> None:
    session = item.session
    ruling = NewLabel(item.revision, item.trace_id, Rater.of(user).ruling(), on_scale(version, value), note, item.pk)
    record_ruling(version, user, ruling, Circumstances(session.visible_fields, sampling=session.sampling))
