"""Who may do what in a project. Pages, the admin, REST and the SDK routes all ask here."""

from dataclasses import dataclass
from enum import Enum
from uuid import UUID

from django.db.models import QuerySet

from judgeval_site.errors import Forbidden, NotFound
from judgeval_site.projects import names
from judgeval_site.projects.models import ApiKey, Member, Project, Role, User


class Ability(Enum):
    """Each value is the roles that have it."""

    ENTER = (Role.ADMIN, Role.EDITOR, Role.ANNOTATOR, Role.VIEWER)
    # Not annotators: verdicts and other people's labels would spoil blind labeling.
    READ = (Role.ADMIN, Role.EDITOR, Role.VIEWER)
    LABEL = (Role.ADMIN, Role.EDITOR, Role.ANNOTATOR)
    EDIT = (Role.ADMIN, Role.EDITOR)
    MANAGE = (Role.ADMIN,)


@dataclass(frozen=True)
class Access:
    """A user's standing in one project."""

    user: User
    project: Project
    role: str

    def can(self, ability: Ability) -> bool:
        return self.role in ability.value

    @property
    def may(self) -> dict[str, bool]:
        """For templates: `access.may.edit`."""
        return {ability.name.lower(): self.can(ability) for ability in Ability}

    def require(self, ability: Ability) -> None:
        if not self.can(ability):
            roles = " or ".join(ability.value)
            raise Forbidden(f"This needs the role {roles} in {self.project}, and yours is {self.role}.")


def projects_of(user: User, ability: Ability = Ability.ENTER, key: ApiKey | None = None) -> QuerySet[Project]:
    projects = Project.objects.all()
    if key and key.project_id:
        projects = projects.filter(pk=key.project_id)
    if user.is_superuser:
        return projects
    return projects.filter(members__user=user, members__role__in=ability.value)


def enter(user: User, reference: str | UUID, ability: Ability, key: ApiKey | None = None) -> Access:
    project = projects_of(user, key=key).filter(names.matching(reference)).first()
    if project is None:
        # The same words whether or not it exists, so that outsiders learn nothing.
        raise NotFound(f"You have access to no project {str(reference)!r}.")
    role = Role.ADMIN if user.is_superuser else Member.objects.get(project=project, user=user).role
    access = Access(user, project, role)
    access.require(ability)
    return access
