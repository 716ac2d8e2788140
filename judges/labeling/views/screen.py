"""The labeling screen. Its script keeps the next item loaded, and saves each answer in the background."""

from typing import Any
from uuid import UUID

from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.template.loader import render_to_string
from msgspec import Struct

from judges.labeling import queue
from judges.labeling.items import choices_for, rubric_of, subject_context
from judges.labeling.models import Assignment, Item, Kind, Label, Session, State
from judges.labeling.sessions import find_session
from judgeval_site import jsontext
from judgeval_site.errors import Refusal
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, project_view, render_page
from judgeval_site.shapes import shaped

TAGS_SUGGESTED = 12


class Wish(Struct, forbid_unknown_fields=True):
    """What the screen asks for. Its parts are done in this order."""

    save: int | None = None
    answer: queue.Answer | None = None
    undo: int | None = None
    show: int | None = None
    before: int | None = None  # the item that this person had before that one; 0 for their last
    lease: bool = False
    ahead: bool = False
    besides: list[int] = []


@project_view(Ability.LABEL, methods=FORM)
def screen(request: HttpRequest, access: Access, session_id: UUID) -> HttpResponse:
    session = find_session(access, session_id)
    if request.method == "GET":
        return render_page(request, access, "labeling/screen.html", {"session": session})
    try:
        return JsonResponse(_grant(access, session, shaped(jsontext.parse(request.body), Wish)))
    except Refusal as refusal:
        return JsonResponse({"detail": str(refusal)}, status=refusal.status)


def _grant(access: Access, session: Session, wish: Wish) -> dict[str, Any]:
    # Read before the lock is taken, since everybody else who labels waits for that.
    session.versions, session.dataset_version.dataset.current  # noqa: B018
    shown = _next_shown(access, session, wish)
    return {
        "item": shown and {"id": shown.item_id, "html": _item_html(access, session, shown)},
        "waiting": not shown and not wish.ahead and queue.others_hold_items(session, access.user),
        "given": session.answers_given,
        "wanted": session.answers_wanted,
    }


@transaction.atomic
def _next_shown(access: Access, session: Session, wish: Wish) -> Assignment | None:
    shown: Assignment | None = None
    if wish.save and wish.answer:
        queue.submit(access, session, wish.save, wish.answer)
    if wish.undo:
        shown = queue.undo(access, session, wish.undo)
    elif wish.show:
        shown = queue.own_assignment(access, session, wish.show)
    elif wish.before is not None:
        earlier = session.assignments.filter(user=access.user, state__in=[State.DONE, State.SKIPPED]).order_by("pk")
        start = queue.own_assignment(access, session, wish.before).pk if wish.before else None
        shown = (earlier.filter(pk__lt=start) if start else earlier).last()
    elif wish.lease:
        shown = queue.lease_item(session, access.user, wish.besides, wish.ahead)
    return shown


def _item_html(access: Access, session: Session, assignment: Assignment) -> str:
    assignment.item = Item.objects.select_related("revision").get(pk=assignment.item_id)
    context = subject_context(session, assignment.item)
    own = {label.version_id: jsontext.dumps(label.value) for label in queue.own_labels(assignment)}
    context |= {
        "access": access,
        "project": access.project,
        "session": session,
        "assignment": assignment,
        "rubrics": [(version, rubric_of(version.spec)) for version in session.versions],
        "questions": [(version, choices_for(version.spec), own.get(version.pk, "")) for version in session.versions],
    }
    if not session.blind:
        others = Label.objects.filter(item=assignment.item_id, replaced_at=None).exclude(user=access.user)
        context["others"] = others.select_related("judge")
    if session.kind == Kind.REVIEW:
        context["tags"] = [tag for tag, _ in queue.tag_counts(session)[:TAGS_SUGGESTED]]
    elif session.kind == Kind.CORRECT:
        output = context["panel"]["transcript"].output if context["panel"] else None
        present = assignment.item.revision.fields.get(session.corrected_field)
        context["draft"] = next(
            (jsontext.pretty(each) for each in (assignment.correction, output, present) if each is not None), ""
        )
    return render_to_string("labeling/_item.html", context)
