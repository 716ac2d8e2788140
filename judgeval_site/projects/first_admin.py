"""The link that creates the first admin. It works only while there is none."""

from datetime import timedelta

from django.core import signing
from django.urls import reverse

from judgeval_site.projects.models import User

LINK_LIFETIME = timedelta(days=1)
SALT = "first-admin"


def is_needed() -> bool:
    return not User.objects.filter(is_superuser=True).exists()


def link(landing_path: str) -> str:
    return reverse("first-admin", args=[signing.dumps(landing_path, salt=SALT)])


def landing_path(token: str) -> str | None:
    """Where a link that still works leads."""
    try:
        return signing.loads(token, salt=SALT, max_age=LINK_LIFETIME) if is_needed() else None
    except signing.BadSignature:
        return None
