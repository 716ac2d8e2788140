"""Handing out a session's items, and taking people's answers. Every change happens under the session's lock."""

from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Annotated, Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q
from django.utils import timezone
from msgspec import Meta, Struct

from datasets.files.columns import convert
from datasets.schemas import kind_of
from judges.labeling.models import Assignment, Item, Kind, Label, Session, State
from judges.labeling.recording import Circumstances, NewLabel, Rater, on_scale, record_labels
from judges.models import JudgeVersion
from judgeval_site import bulk, limits
from judgeval_site.errors import Conflict, NotFound, Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.models import User

LEASE = timedelta(minutes=15)
# With fewer open items than this, holding one in advance could leave somebody else with none.
PLENTY = 25
HOLDING = (State.LEASED, State.DONE)


class Answer(Struct, forbid_unknown_fields=True):
    values: dict[str, Any] = {}  # by the id of the judge version
    note: Annotated[str, Meta(max_length=limits.NOTE_LENGTH)] = ""
    flagged: bool = False
    skip: bool = False
    good: bool | None = None
    tags: list[Annotated[str, Meta(max_length=limits.NAME_LENGTH)]] = []
    correction: str | None = None


@contextmanager
def _locked(session: Session) -> Iterator[None]:
    if session.is_closed:
        raise Conflict("This session is closed.")
    with transaction.atomic():
        bulk.lock(session)
        yield


def lease_item(session: Session, user: User, besides: Collection[int] = (), ahead: bool = False) -> Assignment | None:
    """The person's next item, which may be one that they hold already. `besides` are those on their screen."""
    with _locked(session):
        own_or_abandoned = Q(user=user) | Q(state=State.LEASED, changed_at__lt=timezone.now() - LEASE)
        own: dict[int, Assignment] = {}
        for assignment in session.assignments.filter(own_or_abandoned, state__in=[State.LEASED, State.LAPSED]):
            if assignment.user_id == user.pk:
                own[assignment.item_id] = assignment
            else:
                _move(assignment, State.LAPSED)
        if held := [each for each in own.values() if each.state == State.LEASED and each.item_id not in besides]:
            return _move(min(held, key=lambda each: each.pk), State.LEASED)
        had = Assignment.objects.filter(item=OuterRef("pk"), user=user).exclude(state=State.LAPSED)
        free = session.items.filter(~Exists(had), remaining__gt=0).order_by("pk")
        free = free.exclude(pk__in=besides) if besides else free
        ids = list(free.values_list("pk", flat=True)[: PLENTY if ahead else 1])
        if len(ids) < (PLENTY if ahead else 1):
            return None
        return _move(own.get(ids[0]) or _unstored(session, ids[0], user), State.LEASED)


def others_hold_items(session: Session, user: User) -> bool:
    """Whether an item could still come back to this person."""
    had = Assignment.objects.filter(item=OuterRef("item"), user=user).exclude(state=State.LAPSED)
    return session.assignments.filter(~Exists(had), state=State.LEASED).exists()


def own_assignment(access: Access, session: Session, item_id: int) -> Assignment:
    """An annotator reaches only the items that they were given."""
    stored = session.assignments.filter(item=item_id, user=access.user).select_related("item__revision").first()
    if not stored and not (access.can(Ability.EDIT) and session.items.filter(pk=item_id).exists()):
        raise NotFound(f"You have no item {item_id}.")
    return stored or _unstored(session, item_id, access.user)


def _unstored(session: Session, item_id: int, user: User) -> Assignment:
    return Assignment(session=session, item_id=item_id, user=user, state=State.LAPSED)


def submit(access: Access, session: Session, item_id: int, answer: Answer, partly: bool = False) -> Assignment:
    """An answer that comes after its lease has ended is still taken: the person's time is spent."""
    asked = {str(each.pk): each for each in session.versions}
    if answer.values.keys() - asked.keys():
        raise Refusal("This session does not ask that question.")
    values = {} if answer.skip else {asked[key]: on_scale(asked[key], value) for key, value in answer.values.items()}
    with _locked(session):
        assignment = own_assignment(access, session, item_id)
        assignment.note, assignment.flagged = storable(answer.note), answer.flagged
        if answer.skip:
            _withdraw(assignment, access.user)
            return _move(assignment, State.SKIPPED)
        _take_answer(assignment, answer)
        _record(assignment, access.user, values)
        if len(values) < len(asked) and own_labels(assignment).count() < len(asked):
            if not partly:
                raise Refusal("Answer every question, or skip the item.")
            return _move(assignment, State.LEASED)
        return _move(assignment, State.DONE)


def undo(access: Access, session: Session, item_id: int) -> Assignment:
    with _locked(session):
        assignment = own_assignment(access, session, item_id)
        _withdraw(assignment, access.user)
        return _move(assignment, State.LEASED)


def own_labels(assignment: Assignment) -> Any:
    return Label.objects.filter(item=assignment.item_id, rater=f"user:{assignment.user_id}", replaced_at=None)


def _take_answer(assignment: Assignment, answer: Answer) -> None:
    session = assignment.session
    if session.kind == Kind.REVIEW:
        if answer.good is None:
            raise Refusal("Mark the item as good or bad, or skip it.")
        tags = (" ".join(storable(tag).lower().split()) for tag in answer.tags)
        assignment.good, assignment.tags = answer.good, list(dict.fromkeys(filter(None, tags)))
    elif session.kind == Kind.CORRECT:
        column = session.dataset_version.schema["properties"].get(session.corrected_field, {"type": "string"})
        try:
            assignment.correction, assignment.approved = convert(answer.correction, kind_of(column)), False
        except ValueError:
            raise Refusal(
                f"The field {session.corrected_field!r} takes a value of the type {kind_of(column)}."
            ) from None
        if assignment.correction is None:
            raise Refusal("Write a value, or skip the item.")


def _record(assignment: Assignment, user: User, values: dict[JudgeVersion, Any]) -> None:
    session, item = assignment.session, assignment.item
    how = Circumstances(session.visible_fields, blind=session.blind, sampling=session.sampling)
    # Always in one order, so that two sessions that share judges cannot deadlock.
    for version in sorted(values, key=lambda version: version.judge_id):
        label = NewLabel(item.revision, item.trace_id, Rater.of(user), values[version], assignment.note, item.pk)
        record_labels(version, session.dataset_version.dataset, user, [label], how)


def _withdraw(assignment: Assignment, user: User) -> None:
    assignment.good, assignment.tags, assignment.correction = None, [], None
    given = set(own_labels(assignment).values_list("version", flat=True))
    _record(assignment, user, {each: None for each in assignment.session.versions if each.pk in given})


def _move(assignment: Assignment, state: str) -> Assignment:
    if freed := (assignment.state in HOLDING) - (state in HOLDING):
        Item.objects.filter(pk=assignment.item_id).update(remaining=F("remaining") + freed)
    if given := (state == State.DONE) - (assignment.state == State.DONE):
        Session.objects.filter(pk=assignment.session_id).update(answers_given=F("answers_given") + given)
        assignment.session.answers_given += given
    assignment.state, assignment.changed_at = state, timezone.now()
    assignment.save()
    return assignment


def tag_counts(session: Session) -> list[tuple[str, int]]:
    """How many items have each failure tag, the commonest first."""
    rows = session.assignments.filter(state=State.DONE).exclude(tags=[]).values_list("item", "tags")
    return Counter(tag for _, tag in {(item, tag) for item, tags in rows for tag in tags}).most_common()
