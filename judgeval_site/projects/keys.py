import hashlib
import secrets
from datetime import timedelta

from django.utils import timezone

from judgeval_site.projects.audit import audit
from judgeval_site.projects.models import ApiKey, Project, User

SHOWN_CHARACTERS = 10
LAST_USED_PRECISION = timedelta(minutes=1)


def issue_key(user: User, name: str, project: Project | None, read_only: bool = False) -> tuple[ApiKey, str]:
    """The stored key and its secret, which cannot be had again."""
    secret = f"jvs_{secrets.token_hex(24)}"
    key = ApiKey.objects.create(
        user=user,
        name=name,
        project=project,
        read_only=read_only,
        prefix=secret[:SHOWN_CHARACTERS],
        digest=_digest(secret),
    )
    _note(user, key, "created, read-only" if read_only else "created")
    return key, secret


def revoke_key(key: ApiKey, by: User) -> None:
    _note(by, key, "revoked")
    key.delete()


def _note(by: User, key: ApiKey, action: str) -> None:
    for project_id in [key.project_id] if key.project_id else key.user.memberships.values_list("project", flat=True):
        audit(by, key, action, project_id)


def key_for(secret: str) -> ApiKey | None:
    key = ApiKey.objects.select_related("user").filter(digest=_digest(secret), user__is_active=True).first()
    now = timezone.now()
    if key and (key.last_used_at is None or now - key.last_used_at > LAST_USED_PRECISION):
        ApiKey.objects.filter(pk=key.pk).update(last_used_at=now)
    return key


def _digest(secret: str) -> str:
    # The secret is random, so a plain hash is enough, and unlike an HMAC it outlives the server's secret key.
    return hashlib.sha256(secret.encode()).hexdigest()
