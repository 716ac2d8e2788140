from collections.abc import Iterator
from typing import Any

from rest_framework.exceptions import ValidationError
from rest_framework.response import Response
from rest_framework.settings import api_settings
from rest_framework.views import exception_handler

from judgeval_site.errors import Busy, Refusal


def error_response(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        error = Refusal(" ".join(_sentences(error.detail)))

    if not isinstance(error, Refusal):
        return exception_handler(error, context)
    body = {"detail": str(error), **({"problems": error.problems} if error.problems else {})}
    return Response(body, error.status, headers={"Retry-After": "1"} if isinstance(error, Busy) else None)


def _sentences(detail: Any, path: str = "") -> Iterator[str]:
    if isinstance(detail, str):
        yield f"{path}: {detail}" if path else detail
    elif isinstance(detail, dict):
        for key, inner in detail.items():
            step = "" if key == api_settings.NON_FIELD_ERRORS_KEY else f".{key}"
            yield from _sentences(inner, f"{path}{step}".lstrip("."))
    else:
        for index, inner in enumerate(detail):
            yield from _sentences(inner, path if isinstance(inner, str) else f"{path}.{index}")
