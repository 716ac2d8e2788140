"""A project's keys, members and audit trail."""

from typing import Any

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils import timezone
from django.views.decorators.cache import never_cache

from judgeval_site import limits
from judgeval_site.paging import open_page_of
from judgeval_site.projects import membership, names
from judgeval_site.projects.access import Ability, Access
from judgeval_site.projects.doors import FORM, project_view, render_page
from judgeval_site.projects.forms import refusals_as_messages
from judgeval_site.projects.invites import create_invite
from judgeval_site.projects.keys import issue_key, revoke_key
from judgeval_site.projects.models import ApiKey, AuditEvent, Invite, Member, Role


class KeyForm(forms.Form):
    name = forms.CharField(max_length=limits.NAME_LENGTH, help_text="What will use it, such as “nightly CI”.")
    read_only = forms.BooleanField(required=False)


@never_cache
@project_view(Ability.ENTER, methods=FORM)
def keys(request: HttpRequest, access: Access) -> HttpResponse:
    of_project = Q(project=access.project) & (Q() if access.can(Ability.MANAGE) else Q(user=access.user))
    visible = (
        ApiKey.objects.filter(of_project | Q(user=access.user, project=None)).select_related("user").order_by("-pk")
    )
    if (revoked := request.POST.get("revoke", "")).isdecimal():
        for key in visible.filter(pk=revoked):
            revoke_key(key, access.user)
        return redirect(request.path)
    form, secret = KeyForm(request.POST or None), ""
    if form.is_valid():
        # Rendered at once: a message or a redirect would put the secret in a cookie or a URL.
        form, secret = KeyForm(), issue_key(access.user, project=access.project, **form.cleaned_data)[1]
    return render_page(request, access, "projects/keys.html", {"keys": visible, "form": form, "secret": secret})


@never_cache
@project_view(Ability.MANAGE, methods=FORM)
def members(request: HttpRequest, access: Access) -> HttpResponse:
    context: dict[str, Any] = {"roles": Role.values}
    if request.method == "POST":
        with refusals_as_messages(request):
            context["reset_link"] = _manage(access, request.POST)
        if not context.get("reset_link"):
            return redirect(request.path)
    context["members"] = Member.objects.within(access.project).select_related("user").order_by("user__username")
    context["invites"] = (
        Invite.objects.within(access.project).filter(expires_at__gt=timezone.now()).order_by("-expires_at")
    )
    return render_page(request, access, "projects/members.html", context)


def _manage(access: Access, posted: Any) -> str | None:
    if posted.get("invite") in Role.values:
        create_invite(access, posted["invite"])
    elif "withdraw" in posted:
        if invite_id := names.as_id(posted["withdraw"]):
            Invite.objects.within(access.project).filter(pk=invite_id).delete()
    elif posted.get("member", "").isdecimal():
        member = Member.objects.find(access.project, pk=posted["member"])
        if "reset" in posted:
            return membership.reset_link(member, access.user)
        if "remove" in posted:
            membership.remove_member(member, access.user)
        elif "active" in posted:
            membership.set_active(member, posted["active"] == "true", access.user)
        elif posted.get("role") in Role.values:
            membership.change_role(member, posted["role"], access.user)
    return None


@project_view(Ability.MANAGE)
def audit_trail(request: HttpRequest, access: Access) -> HttpResponse:
    page = open_page_of(request, AuditEvent.objects.within(access.project).order_by("-pk"))
    return render_page(request, access, "projects/audit.html", {"page": page})
