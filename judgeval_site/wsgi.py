from collections.abc import Iterable
from http import HTTPStatus
from tempfile import SpooledTemporaryFile
from wsgiref.types import StartResponse, WSGIEnvironment

from django.core.wsgi import get_wsgi_application

from judgeval_site import jsontext, limits

django_application = get_wsgi_application()

READ_BYTES = 2**20


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    if not environ.get("CONTENT_LENGTH") and environ["REQUEST_METHOD"] not in ("GET", "HEAD"):
        measure_chunked_body(environ)
    if int(environ.get("CONTENT_LENGTH") or 0) > limits.BODY_BYTES:
        status = HTTPStatus.REQUEST_ENTITY_TOO_LARGE
        detail = f"The request is larger than {limits.BODY_BYTES // 2**20} MB. Send it in parts."
        start_response(f"{status.value} {status.phrase}", [("Content-Type", "application/json")])
        return [jsontext.dumps({"detail": detail}).encode()]
    return django_application(environ, start_response)


def measure_chunked_body(environ: WSGIEnvironment) -> None:
    """Django reads a body with no Content-Length as empty, which would lose every span that Node sends."""
    body = SpooledTemporaryFile(max_size=16 * READ_BYTES)  # noqa: SIM115 - the request reads it later
    while body.tell() <= limits.BODY_BYTES and (part := environ["wsgi.input"].read(READ_BYTES)):
        body.write(part)
    environ["CONTENT_LENGTH"] = str(body.tell())
    environ["wsgi.input"] = body
    body.seek(0)
