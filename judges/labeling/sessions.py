"""Making labeling sessions, and who may take part in them."""

import random
from collections.abc import Sequence
from typing import Annotated, Any, Literal
from uuid import UUID

from django.db import transaction
from django.db.models import F, Q
from django.dispatch import receiver
from django.urls import reverse
from msgspec import Meta, Struct

from datasets.models import Dataset, DatasetVersion, Revision
from datasets.slicing import sliced
from judges.labeling.models import Item, Kind, Question, Sampling, Session
from judges.labeling.recording import group_by
from judges.labeling.truth import labelled, revisions_in
from judges.labeling.visibility import default_visible_fields, showable_fields
from judges.models import JudgeVersion
from judgeval_site import bulk, limits
from judgeval_site.errors import Refusal
from judgeval_site.fields import storable
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.invites import invite_accepted
from judgeval_site.projects.models import Invite, User
from judgeval_site.projects.scoping import ScopedQuerySet
from judgeval_site.sampling import random_sample

Subjects = Sequence[tuple[int, str]]  # the ids of a revision and of a trace


class Setup(Struct, kw_only=True):
    name: Annotated[str, Meta(max_length=limits.NAME_LENGTH)] = ""
    kind: Literal["label", "review", "correct"] = "label"
    guidelines: str = ""
    corrected_field: str = ""
    visible_fields: list[str] | None = None
    blind: bool = True
    overlap: Annotated[int, Meta(ge=1, le=limits.LABELS_PER_ITEM)] = 1
    extra_share: Annotated[float, Meta(ge=0, le=1)] = 0  # of the items, which get one more label
    people: list[str] = []  # usernames; none means every member
    where: list[str] = []
    size: Annotated[int, Meta(ge=1)] | None = None
    group_column: str = ""


def create_session(
    access: Access,
    version: DatasetVersion,
    judges: Sequence[JudgeVersion],
    setup: Setup,
    subjects: Subjects | None = None,
    sampling: str = Sampling.ALL,
    run_id: UUID | None = None,
) -> Session:
    """Of `subjects`, or of the version's examples with their own traces."""
    judges = list(dict.fromkeys(judges))
    _check(version, judges, setup)
    chosen = sliced(version, setup.where)
    if subjects is None:
        subjects = list(chosen.values_list("pk", "trace_id"))
    elif setup.where:
        in_slice = set(chosen.values_list("pk", flat=True))
        subjects = [subject for subject in subjects if subject[0] in in_slice]
    if not subjects:
        raise Refusal("There is nothing to label: no example matches.")
    if sampling != Sampling.TARGETED:
        sampling = Sampling.SLICE if setup.where else Sampling.RANDOM if setup.size else sampling
    # In random order, so that a session which is left unfinished is still a fair sample.
    subjects = random_sample(list(dict.fromkeys(subjects)), setup.size)
    extra = set(random.sample(range(len(subjects)), round(setup.extra_share * len(subjects))))
    people = _members(access, setup.people)
    visible = default_visible_fields(version, judges) if setup.visible_fields is None else setup.visible_fields
    about = ", ".join(each.judge.name for each in judges) or setup.corrected_field or "Review"
    with transaction.atomic():
        group_by(version.dataset, setup.group_column)
        session = Session.objects.create(
            project=access.project,
            name=storable(setup.name or f"{about} on {version.dataset}")[: limits.NAME_LENGTH],
            kind=setup.kind,
            dataset_version=version,
            run_id=run_id,
            sampling=sampling,
            guidelines=storable(setup.guidelines),
            visible_fields=visible,
            corrected_field=storable(setup.corrected_field),
            blind=setup.blind,
            overlap=setup.overlap,
            open_to_all=not people,
            item_count=len(subjects),
            answers_wanted=len(subjects) * setup.overlap + len(extra),
            created_by=access.user,
        )
        session.people.set(people)
        Question.objects.bulk_create(Question(session=session, version=each) for each in judges)
        key = bulk.prepared(Item, "session", session.pk)
        rows = ((key, *subject, setup.overlap + (place in extra)) for place, subject in enumerate(subjects))
        bulk.insert(Item, ["session", "revision", "trace_id", "remaining"], rows)
    bulk.analyse(Item, len(subjects))
    return session


def _check(version: DatasetVersion, judges: Sequence[JudgeVersion], setup: Setup) -> None:
    if (setup.kind == Kind.LABEL) != bool(judges) or len(judges) > limits.JUDGES_PER_RUN:
        raise Refusal(
            f"A session that labels needs 1 to {limits.JUDGES_PER_RUN} judges, and the other kinds take none."
        )
    if (setup.kind == Kind.CORRECT) != bool(setup.corrected_field):
        raise Refusal("A session that corrects needs the name of the field to write, and the other kinds take none.")
    if unknown := [name for name in setup.visible_fields or [] if name not in showable_fields(version)]:
        raise Refusal(f"{version.dataset} has no field {unknown[0]!r} to show.")
    if setup.people and setup.overlap > len(setup.people) + 1:
        raise Refusal(f"{len(setup.people)} people cannot give {setup.overlap} labels to each item.")


def _members(access: Access, usernames: list[str]) -> list[User]:
    may_label = Q(memberships__project=access.project, memberships__role__in=Ability.LABEL.value)
    people = list(User.objects.filter(may_label, username__in=map(storable, usernames)))
    if strangers := set(usernames) - {each.username for each in people}:
        raise Refusal(f"{min(strangers)!r} is not a member of this project who may label.")
    return people


def own_session(access: Access, version: JudgeVersion, dataset: Dataset) -> Session:
    """For one person with no set-up: the examples that have no label yet, carrying on where they left off."""
    mine = Session.objects.filter(created_by=access.user, dataset_version=dataset.current, sampling=Sampling.ALL)
    mine = mine.filter(questions__version=version, is_closed=False, run_id=None, answers_given__lt=F("answers_wanted"))
    if session := mine.order_by("created_at").last():
        return session
    done = labelled(version, dataset.pk, revisions_in(dataset.current)).truths
    rows = dataset.current.revisions().values_list("pk", "example_id", "trace_id")
    subjects = [(pk, trace_id) for pk, example_id, trace_id in rows if (example_id, trace_id) not in done]
    if dataset.current.example_count and not subjects:
        raise Refusal(f"Every example of {dataset} has a label. Start a team session to get second opinions.")
    return create_session(access, dataset.current, [version], Setup(), subjects)


def confirming_session(access: Access, version: JudgeVersion, dataset: Dataset) -> Session:
    """Of the subjects whose labels were given on other content, or under an earlier meaning."""
    revisions = revisions_in(dataset.current)
    found = labelled(version, dataset.pk, revisions)
    own_traces = dict(dataset.current.revisions().values_list("example_id", "trace_id"))
    replaced = set(Revision.objects.filter(dataset=dataset, removed_in__gt=0).values_list("example_id", "trace_id"))
    subjects = [
        (revisions[example_id], own_traces[example_id] if (example_id, trace_id) in replaced else trace_id)
        for example_id, trace_id in found.stale | found.earlier
    ]
    return create_session(
        access, dataset.current, [version], Setup(name=f"Confirm labels for {version}"[:200]), subjects
    )


def sessions_of(access: Access) -> ScopedQuerySet[Session]:
    return _known_to(access).within(access.project).select_related("project").order_by("-created_at")


def _known_to(access: Access) -> ScopedQuerySet[Session]:
    """An annotator knows only of the sessions that they may take part in."""
    sessions = Session.objects.select_related("dataset_version__dataset")
    if access.can(Ability.READ):
        return sessions
    invited = Session.people.through.objects.filter(user=access.user).values("session")
    return sessions.filter(Q(open_to_all=True) | Q(pk__in=invited), is_closed=False)


def find_session(access: Access, session_id: UUID) -> Session:
    session = _known_to(access).find(access.project, pk=session_id)
    session.project = access.project
    return session


def set_closed(session: Session, is_closed: bool) -> None:
    session.is_closed = is_closed
    session.save(update_fields=["is_closed"])
    if is_closed:
        withdraw_invite(session)


def withdraw_invite(session: Session) -> None:
    if session.invite:
        session.invite.delete()


@receiver(invite_accepted)
def join_session(invite: Invite, user: User, **signal: Any) -> str | None:
    session = Session.objects.filter(invite=invite.pk).first()
    if session is None:
        return None
    session.people.add(user)
    return reverse("label", args=[session.project.handle, session.pk])
