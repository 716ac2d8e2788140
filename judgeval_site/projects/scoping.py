"""The one way in which doors reach records: through the project that they belong to."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, ClassVar, Self, TypeVar
from uuid import UUID, uuid4

from django.conf import settings
from django.db import IntegrityError, models, transaction
from django.dispatch import Signal
from django.utils import timezone

from judgeval_site import limits
from judgeval_site.errors import Conflict, NotFound
from judgeval_site.fields import storable
from judgeval_site.projects import names

Record = TypeVar("Record", bound="Scoped")

# Lets a higher package remove what depends on `record`, or refuse.
removing = Signal()


class ScopedQuerySet(models.QuerySet[Record]):
    def within(self, projects: Any) -> Self:
        """The live records of one project, or of a queryset of them."""
        lookup = "__in" if isinstance(projects, models.QuerySet) else ""
        return self.filter(self.model.live, **{self.model.project_path + lookup: projects})

    def find(self, project: Any, **lookup: Any) -> Record:
        record = self.within(project).filter(**lookup).first()
        if record is None:
            wanted = ", ".join(map(str, lookup.values()))
            raise NotFound(f"This project has no {self.model._meta.verbose_name} {wanted}.")
        return record

    def named(self, project: Any, reference: str | UUID) -> Record:
        """The record with this name or id."""
        record = self.within(project).filter(names.matching(reference)).first()
        if record is None:
            raise NotFound(f"This project has no {self.model._meta.verbose_name} {str(reference)!r}.")
        return record


class Scoped(models.Model):
    project_path: ClassVar[str] = "project"
    live: ClassVar[models.Q] = models.Q()

    objects = ScopedQuerySet.as_manager()

    class Meta:
        abstract = True


class Named(Scoped):
    """Something with a name of its own in a project."""

    live = models.Q(archived_at=None)

    id = models.UUIDField(primary_key=True, default=uuid4, editable=False)
    project = models.ForeignKey("projects.Project", models.PROTECT, related_name="+")
    name = models.CharField(max_length=limits.NAME_LENGTH)
    description = models.TextField(blank=True)
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    archived_at = models.DateTimeField(null=True)

    class Meta:
        abstract = True
        constraints = [
            models.UniqueConstraint(
                fields=["project", "name"], condition=models.Q(archived_at=None), name="%(class)s_name_is_free"
            )
        ]

    def __str__(self) -> str:
        return self.name

    @contextmanager
    def claiming_name(self) -> Iterator[None]:
        names.check_name(self.name)
        self.description = storable(self.description)
        try:
            with transaction.atomic():
                yield
        except IntegrityError:
            raise self.name_is_taken() from None

    def name_is_taken(self) -> Conflict:
        return Conflict(f"This project already has a {self._meta.verbose_name} named {self.name!r}.")

    def describe(self, name: str | None = None, description: str | None = None) -> None:
        self.name = self.name if name is None else name
        self.description = self.description if description is None else description
        with self.claiming_name():
            self.save(update_fields=["name", "description"])

    @transaction.atomic
    def remove(self, user: Any, keep: bool = False) -> None:
        """Deletes the record, or archives it where runs or labels refer to it."""
        removing.send(type(self), record=self, user=user)
        self.archived_at = timezone.now()
        self.save(update_fields=["archived_at"])
        if not keep:
            with suppress(models.ProtectedError, models.RestrictedError):
                type(self).objects.filter(pk=self.pk).delete()
