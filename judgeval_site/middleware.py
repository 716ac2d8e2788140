import errno
import logging
import re
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponseBase
from django.utils.deprecation import MiddlewareMixin

from judgeval_site.views import error_page

logger = logging.getLogger(__name__)

Handler = Callable[[HttpRequest], HttpResponseBase]

POLICY = (
    "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "object-src 'none'; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)


def content_security_policy(get_response: Handler) -> Handler:
    """Pages show judged text, so nothing in them may run inline or load from another host."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        response["Content-Security-Policy"] = POLICY
        return response

    return middleware


class ClearRefusals(MiddlewareMixin):
    """For causes that any page or route can meet."""

    def process_request(self, request: HttpRequest) -> HttpResponseBase | None:
        if "\0" in request.path or "%00" in request.META.get("QUERY_STRING", ""):
            return error_page(request, 400, "Bad request", "The address holds a NUL character.")
        return None

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponseBase | None:
        is_full = (isinstance(error, OSError) and error.errno == errno.ENOSPC) or (
            isinstance(error, OperationalError) and re.search("is full|No space left", str(error))
        )
        if not is_full and not isinstance(error, OperationalError | InterfaceError):
            return None
        logger.error("A request could not be stored or read: %s", error)
        detail = (
            "The server's disk is full, so nothing was stored." if is_full else "The database is busy or unavailable."
        )
        # Exporters retry a 503, and drop their spans on a 500.
        response = error_page(request, 503, "Try again soon", f"{detail} Try again.")
        response["Retry-After"] = "1"
        return response
