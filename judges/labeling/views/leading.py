"""Setting up sessions, and following them."""

from collections.abc import Callable
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone

from datasets.files.importing import import_message
from datasets.models import DatasetVersion
from judges.labeling import progress, queue, reviews, sessions
from judges.labeling.forms import SessionForm, WhatToAskForm
from judges.labeling.items import choices_for, subject_context, visible_fields
from judges.labeling.models import Item, Kind, Label, Session, State
from judgeval_site import jsontext
from judgeval_site.paging import list_page_of, page_of
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, form_page, is_htmx, project_view, render_page
from judgeval_site.projects.forms import refusals_as_messages, refusals_shown_on
from judgeval_site.projects.invites import create_invite
from judgeval_site.projects.models import Role


@project_view(Ability.ENTER)
def session_list(request: HttpRequest, access: Access) -> HttpResponse:
    return render_page(request, access, "labeling/list.html", {"page": page_of(request, sessions.sessions_of(access))})


@project_view(Ability.EDIT, methods=FORM)
def new_session(request: HttpRequest, access: Access) -> HttpResponse:
    return session_steps(request, access, None, sessions.create_session)


def session_steps(
    request: HttpRequest, access: Access, version: DatasetVersion | None, create: Callable
) -> HttpResponse:
    """First what to ask, which stays in the URL, and then the options that depend on it."""
    initial = {"dataset": request.GET.get("dataset"), "judges": request.GET.getlist("judges")}
    what = WhatToAskForm(
        request.GET if "kind" in request.GET else None, initial=initial, project=access.project, of_a_run=bool(version)
    )
    back = ("Labeling", reverse("labeling", args=[access.project.handle]))
    if not what.is_valid():
        return form_page(request, access, what, "New labeling session", "Continue", back, by_get=True)
    version, judges = version or what.cleaned_data["dataset"].current, what.versions()
    form = SessionForm(request.POST or None, version=version, kind=what.cleaned_data["kind"], judges=judges)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(create(access, version, judges, form.setup()))
    lead = f"{', '.join(each.judge.name for each in judges) or Kind(form.kind).label}, on {version}."
    return form_page(request, access, form, "New labeling session", "Start the session", back, lead=lead)


@project_view(Ability.READ)
def session_detail(request: HttpRequest, access: Access, session_id: UUID) -> HttpResponse:
    session = sessions.find_session(access, session_id)
    context: dict[str, Any] = {
        "session": session,
        "people": progress.by_person(session),
        "standings": progress.standings(session),
        "flagged": session.assignments.filter(flagged=True).select_related("user").order_by("-pk")[:20],
    }
    if is_htmx(request):
        return render_page(request, access, "labeling/_standing.html", context)
    context["invite"] = session.invite if session.invite and session.invite.expires_at > timezone.now() else None
    if session.kind != Kind.LABEL:
        answers = session.assignments.filter(state=State.DONE).select_related("item__revision", "user")
        context["page"] = page = page_of(request, answers.order_by("approved", "good", "item", "pk"))
        context["answers"] = [(each, next(iter(visible_fields(session, each.item).values()), "")) for each in page]
        context["tags"] = queue.tag_counts(session)
    return render_page(request, access, "labeling/session.html", context)


@project_view(Ability.EDIT, methods=("POST",))
def manage(request: HttpRequest, access: Access, session_id: UUID) -> HttpResponse:
    session, posted = sessions.find_session(access, session_id), request.POST
    with refusals_as_messages(request):
        if tag := posted.get("make_judge"):
            judge = reviews.judge_from_tag(session, tag, access.user)
            messages.success(request, "The draft starts from the reviewers' notes, and their reviews are its labels.")
            return redirect(judge.alignment_url)
        if "merge" in posted:
            reviews.merge_tags(session, posted.getlist("tag"), posted.get("into", ""))
        elif "approve" in posted:
            ids = {int(each) for each in posted.getlist("answer") if each.isdecimal()}
            messages.success(request, import_message(reviews.approve_corrections(session, ids, access.user)))
        elif "invite" in posted:
            sessions.withdraw_invite(session)
            Session.objects.filter(pk=session.pk).update(invite=create_invite(access, Role.ANNOTATOR, single_use=False))
        else:
            sessions.set_closed(session, "close" in posted)
    return redirect(session)


@project_view(Ability.EDIT, methods=FORM)
def adjudicate(request: HttpRequest, access: Access, session_id: UUID) -> HttpResponse:
    session, posted = sessions.find_session(access, session_id), request.POST
    versions = {str(each.pk): each for each in session.versions}
    if posted.get("version") in versions and posted.get("item", "").isdecimal():
        item = Item.objects.filter(session=session).find(access.project, pk=posted["item"])
        with refusals_as_messages(request):
            value = jsontext.parse(posted.get("value", ""), "The ruling")
            progress.rule_on(item, versions[posted["version"]], access.user, value, posted.get("note", ""))
        return redirect(request.get_full_path())
    disputes = [(item, each.version) for each in progress.standings(session) for item in each.disputed]
    page = list_page_of(request, disputes, size=1)
    context: dict[str, Any] = {"session": session, "page": page}
    for item_id, version in page:
        votes = Label.objects.filter(item=item_id, version=version, replaced_at=None).order_by("annotator")
        context |= subject_context(session, session.items.get(pk=item_id))
        context |= {"version": version, "choices": choices_for(version.spec), "votes": votes}
    return render_page(request, access, "labeling/adjudicate.html", context)


@project_view(Ability.READ)
def item_detail(request: HttpRequest, access: Access, session_id: UUID, item_id: int) -> HttpResponse:
    session = sessions.find_session(access, session_id)
    item = Item.objects.filter(session=session).find(access.project, pk=item_id)
    context = {"session": session, "votes": item.labels.filter(replaced_at=None), **subject_context(session, item)}
    return render_page(request, access, "labeling/item.html", context)
