"""OTLP/HTTP intake. A span is stored before it is acknowledged."""

import gzip
import io
import zlib

from django.http import HttpResponse, JsonResponse
from django.urls import path
from rest_framework.exceptions import UnsupportedMediaType
from rest_framework.request import Request

from datasets.traces import otlp
from datasets.traces.intake import store_spans
from judgeval_site import limits
from judgeval_site.errors import Malformed, TooLarge
from judgeval_site.projects.doors import SdkEndpoint, key_of

PROTOBUF = "application/x-protobuf"


class Export(SdkEndpoint):
    offline = False

    def project_reference(self) -> str:
        key = key_of(self.request)
        reference = self.request.headers.get("X-Project-Id") or (key and key.project_id)
        if not reference:
            raise Malformed("Name the project in an X-Project-Id header, or use a key limited to one project.")
        return str(reference)

    def post(self, request: Request) -> HttpResponse:
        media_type = request.content_type.partition(";")[0].strip().lower()
        if media_type not in (PROTOBUF, "application/json"):
            raise UnsupportedMediaType(media_type, f"Send OTLP as {PROTOBUF} or application/json.")
        decode = otlp.from_protobuf if media_type == PROTOBUF else otlp.from_json
        store_spans(self.project, decode(inflated_body(request)), self.offline)
        # An empty export response means that every span was taken.
        return HttpResponse(content_type=PROTOBUF) if media_type == PROTOBUF else JsonResponse({})


def inflated_body(request: Request) -> bytes:
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    if encoding == "identity":
        return request.body
    if encoding != "gzip":
        raise UnsupportedMediaType(encoding, f"The encoding {encoding!r} is not supported. Use gzip or none.")
    try:
        body = gzip.GzipFile(fileobj=io.BytesIO(request.body)).read(limits.BODY_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise Malformed(f"The body is not valid gzip: {error}.") from None
    if len(body) > limits.BODY_BYTES:
        raise TooLarge(f"The body inflates to more than {limits.BODY_BYTES // 2**20} MB. Send smaller batches.")
    return body


urlpatterns = [path("traces", Export.as_view()), path("offline-traces", Export.as_view(offline=True))]
