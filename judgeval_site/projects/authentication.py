import time
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import count
from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed, Throttled
from rest_framework.request import Request

from judgeval_site import limits
from judgeval_site.projects.keys import key_for
from judgeval_site.projects.models import ApiKey, User


@lru_cache(maxsize=1)
def _requests_in(minute: float) -> dict[int, Iterator[int]]:
    return defaultdict(count)


class KeyAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[User, ApiKey] | None:
        scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer":
            return None
        key = key_for(secret.strip())
        if key is None:
            raise AuthenticationFailed("This API key is unknown or was revoked.")
        minute, second = divmod(time.time(), 60)
        if next(_requests_in(minute)[key.pk]) >= limits.REQUESTS_A_MINUTE:
            raise Throttled(60 - second, f"A key may make {limits.REQUESTS_A_MINUTE:,} requests a minute.")
        return key.user, key

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class KeyScheme(OpenApiAuthenticationExtension):
    target_class = KeyAuthentication
    name = "apiKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}
