from typing import Any

from django.dispatch import receiver

from judgeval_site.fields import storable
from judgeval_site.projects.models import AuditEvent, User
from judgeval_site.projects.scoping import removing


def audit(user: User | None, record: Any, action: str, project_id: Any = None) -> None:
    """Notes that `user` did `action` to `record`. An action never quotes content, which may have to be erased."""
    AuditEvent.objects.create(
        project_id=project_id or record.project_id,
        actor=user.username if user else "the server",
        kind=record._meta.verbose_name,
        target_id=str(record.pk),
        target=storable(str(record)),
        action=storable(action),
    )


@receiver(removing)
def note_removal(record: Any, user: User | None, **signal: Any) -> None:
    audit(user, record, "removed")
