"""Making projects, and deciding who belongs to them."""

from django.contrib.auth.tokens import default_token_generator
from django.db import transaction
from django.urls import reverse
from django.utils.http import urlsafe_base64_encode

from judgeval_site.errors import Conflict, Forbidden, Refusal
from judgeval_site.projects import names
from judgeval_site.projects.access import Ability, projects_of
from judgeval_site.projects.audit import audit
from judgeval_site.projects.models import ApiKey, Member, Project, Role, User

AUTOMATION_USERNAME = "automation"


def may_create_projects(user: User) -> bool:
    # A project's admin can spend the server's model keys, so viewers and annotators cannot make themselves one.
    return user.is_superuser or projects_of(user, Ability.EDIT).exists()


@transaction.atomic
def create_project(name: str, user: User, key: ApiKey | None = None) -> Project:
    if key and key.project:
        raise Forbidden(f"This key is limited to the project {key.project.name!r}, not {name!r}.")
    if (key and key.read_only) or not may_create_projects(user):
        raise Forbidden(f"You have access to no project {name!r}, and may not create projects.")
    names.check_name(name, in_urls=False)
    project, created = Project.objects.get_or_create(name=name)
    if not created:
        raise Conflict(f"The project name {name!r} is taken.")
    Member.objects.create(project=project, user=user, role=Role.ADMIN)
    return project


def rename_project(project: Project, name: str) -> Project:
    names.check_name(name, in_urls=False)
    if Project.objects.filter(name=name).exclude(pk=project.pk).exists():
        raise Conflict(f"The project name {name!r} is taken.")
    project.name = name
    project.save(update_fields=["name"])
    return project


@transaction.atomic
def add_member(project: Project, username: str, role: str, by: User, password: str = "") -> Member:
    """Adds an existing account or, given a password, a new one."""
    user = User.objects.filter(username__iexact=username).first()
    if password and (user or username == AUTOMATION_USERNAME):
        raise Refusal(f"The username {username!r} is taken. Leave the password empty to add that account.")
    if not user and not password:
        raise Refusal(f"There is no account {username!r}. Give a password to create it.")
    user = user or User.objects.create_user(username, password=password)
    member, created = Member.objects.get_or_create(project=project, user=user, defaults={"role": role})
    if not created:
        raise Conflict(f"{user} is already a member of {project}.")
    audit(by, member, f"added as {role}")
    return member


@transaction.atomic
def change_role(member: Member, role: str, by: User) -> Member:
    if role != Role.ADMIN:
        _keep_an_admin(member, by)
    member.role = role
    member.save(update_fields=["role"])
    audit(by, member, f"made {role}")
    return member


@transaction.atomic
def remove_member(member: Member, by: User) -> None:
    """Their labels stay. Their keys for the project go, so that adding them again revives none."""
    _keep_an_admin(member, by)
    audit(by, member, "removed")
    ApiKey.objects.filter(user=member.user, project=member.project).delete()
    member.delete()


@transaction.atomic
def set_active(member: Member, is_active: bool, by: User) -> None:
    _check_reach(member.user, by)
    if member.user == by:
        raise Conflict("You cannot deactivate your own account.")
    User.objects.filter(pk=member.user_id).update(is_active=is_active)
    audit(by, member, "reactivated" if is_active else "deactivated")


def reset_link(member: Member, by: User) -> str:
    """Works once, for a day."""
    _check_reach(user := member.user, by)
    if user.username == AUTOMATION_USERNAME:
        raise Refusal("Nobody signs in as the account that commands use.")
    audit(by, member, "given a password-reset link")
    return reverse(
        "reset-password", args=[urlsafe_base64_encode(str(user.pk).encode()), default_token_generator.make_token(user)]
    )


def _check_reach(user: User, by: User) -> None:
    """Control of an account is control of all its projects, so it takes an admin of every one."""
    elsewhere = Member.objects.filter(user=user).exclude(project__in=projects_of(by, Ability.MANAGE))
    if not by.is_superuser and (user.is_superuser or elsewhere.exists()):
        raise Forbidden(f"{user} also has access beyond the projects that you manage. Ask a superuser.")


def _keep_an_admin(member: Member, by: User) -> None:
    others = Member.objects.filter(project=member.project, role=Role.ADMIN, user__is_active=True).exclude(pk=member.pk)
    if not by.is_superuser and not others.exclude(user__username=AUTOMATION_USERNAME).exists():
        raise Conflict("This is the project's last admin. Make someone else an admin first.")


@transaction.atomic
def automation_member(project_name: str) -> Member:
    """The account that commands act as, made an admin of the project. Nobody can sign in as it."""
    names.check_name(project_name, in_urls=False)
    project, _ = Project.objects.get_or_create(name=project_name)
    user, created = User.objects.get_or_create(username=AUTOMATION_USERNAME)
    if created:
        user.set_unusable_password()
        user.save()
    elif user.has_usable_password():
        raise Refusal(f"Commands act as the user {AUTOMATION_USERNAME!r}, but a person has that name.")
    return Member.objects.update_or_create(project=project, user=user, defaults={"role": Role.ADMIN})[0]
