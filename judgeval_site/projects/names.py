"""Things are addressed by name or id, so a name must survive a URL and never look like an id."""

import unicodedata
from uuid import UUID

from django.db.models import Q

from judgeval_site import limits
from judgeval_site.errors import Refusal

URL_BREAKING = "/?#%\\"


def as_id(reference: str | UUID) -> UUID | None:
    try:
        return UUID(str(reference))
    except ValueError:
        return None


def matching(reference: str | UUID) -> Q:
    if identifier := as_id(reference):
        return Q(pk=identifier)
    return Q(pk__in=[]) if "\0" in str(reference) else Q(name=reference)


def fits_a_url(name: str) -> bool:
    return name not in (".", "..") and not any(character in name for character in URL_BREAKING)


def check_name(name: str, *, in_urls: bool = True) -> None:
    if not name.strip():
        raise Refusal("The name is empty.")
    if len(name) > limits.NAME_LENGTH:
        raise Refusal(f"The name is longer than {limits.NAME_LENGTH} characters.")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in name):
        raise Refusal(f"The name {name!a} holds a control character.")
    if as_id(name):
        raise Refusal(f"The name {name!r} looks like an id. Choose another.")
    if in_urls and not fits_a_url(name):
        raise Refusal(f"The name {name!r} cannot go in a URL. Leave out {' '.join(URL_BREAKING)}")
