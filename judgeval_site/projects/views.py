from django.contrib.auth import login
from django.contrib.auth.decorators import login_required
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from judgeval_site.errors import Refusal
from judgeval_site.projects import first_admin, invites, membership, names
from judgeval_site.projects.access import Ability, Access, projects_of
from judgeval_site.projects.doors import project_view, user_of
from judgeval_site.projects.forms import AccountForm, ProjectForm, refusals_shown_on
from judgeval_site.views import error_page


def create_first_admin(request: HttpRequest, token: str) -> HttpResponse:
    form = AccountForm(request.POST or None)
    with transaction.atomic():
        landing_path = first_admin.landing_path(token)
        if landing_path is None:
            detail = "Sign in, or if there is no admin yet, restart the server to get a new link."
            return error_page(request, 404, "This link was used or has expired", detail)
        if form.is_valid():
            form.instance.is_superuser = form.instance.is_staff = True
            login(request, form.save())
            return redirect(landing_path)
    return render(request, "projects/first_admin.html", {"form": form})


@login_required
def home(request: HttpRequest) -> HttpResponse:
    projects = projects_of(user_of(request))
    last_opened = projects.filter(names.matching(request.session.get("project", ""))).first()
    return redirect(last_opened or projects.first() or "new-project")


@login_required
def new_project(request: HttpRequest) -> HttpResponse:
    user = user_of(request)
    form = ProjectForm(request.POST or None)
    if form.is_valid():
        with refusals_shown_on(form):
            return redirect(membership.create_project(form.cleaned_data["name"], user))
    context = {"form": form, "allowed": membership.may_create_projects(user), "projects": projects_of(user)}
    return render(request, "projects/new.html", context)


@project_view(Ability.ENTER)
def project(request: HttpRequest, access: Access) -> HttpResponse:
    request.session["project"] = str(access.project.pk)
    return redirect("runs" if access.can(Ability.READ) else "labeling", access.project.handle)


def join(request: HttpRequest, token: str) -> HttpResponse:
    form = None if request.user.is_authenticated else AccountForm(request.POST or None)
    try:
        invite = invites.find_invite(token)
        if request.method == "POST" and (form is None or form.is_valid()):
            with transaction.atomic():
                user = form.save() if form else user_of(request)
                path = invites.accept_invite(invite, user)
            login(request, user)
            return redirect(path)
    except Refusal as refusal:
        return error_page(request, refusal.status, "This link does not work", str(refusal))
    return render(request, "projects/join.html", {"form": form, "invite": invite})
