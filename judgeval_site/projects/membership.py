"""Making projects, and deciding who belongs to them."""

from django.db import transaction

from judgeval_site.errors import Conflict, Forbidden, Refusal
from judgeval_site.projects import names
from judgeval_site.projects.access import Ability, projects_of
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
def add_member(project: Project, username: str, role: str, password: str = "") -> Member:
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
    return member


def change_role(member: Member, role: str) -> Member:
    member.role = role
    member.save(update_fields=["role"])
    return member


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
