from datetime import timedelta
from uuid import UUID

from django.core import signing
from django.db import transaction
from django.dispatch import Signal
from django.utils import timezone

from judgeval_site.errors import NotFound
from judgeval_site.projects.access import Ability, Access, projects_of
from judgeval_site.projects.audit import audit
from judgeval_site.projects.models import Invite, Member, Role, User

LIFETIME = timedelta(days=7)

# Sent with `invite` and `user`. A receiver may return the path to go to.
invite_accepted = Signal()


def _needs(role: str) -> Ability:
    return Ability.EDIT if role == Role.ANNOTATOR else Ability.MANAGE


def create_invite(access: Access, role: str, single_use: bool = True) -> Invite:
    access.require(_needs(role))
    invite = Invite.objects.create(
        project=access.project,
        role=role,
        single_use=single_use,
        created_by=access.user,
        expires_at=timezone.now() + LIFETIME,
    )
    audit(access.user, invite, "created")
    return invite


def find_invite(token: str) -> Invite:
    """A link stops working when its maker could no longer make it."""
    try:
        key = signing.Signer(salt="invite", sep=".").unsign(token)
    except signing.BadSignature:
        key = UUID(int=0).hex
    invite = Invite.objects.filter(pk=key, expires_at__gt=timezone.now(), created_by__is_active=True).first()
    if invite is None or not projects_of(invite.created_by, _needs(invite.role)).filter(pk=invite.project_id).exists():
        raise NotFound("This invitation was used or withdrawn, or has expired. Ask for a new one.")
    return invite


@transaction.atomic
def accept_invite(invite: Invite, user: User) -> str:
    """Returns the path to go to. Someone who is a member already keeps their role."""
    member, created = Member.objects.get_or_create(project=invite.project, user=user, defaults={"role": invite.role})
    if created:
        audit(user, member, f"joined as {member.role}, invited by {invite.created_by}")
        if invite.single_use and not Invite.objects.filter(pk=invite.pk).delete()[0]:
            raise NotFound("This invitation has just been used.")
    paths = [path for _, path in invite_accepted.send(None, invite=invite, user=user) if path]
    return str(paths[0]) if paths else invite.project.get_absolute_url()
