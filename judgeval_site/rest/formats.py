from collections.abc import Iterable, Mapping
from typing import IO, Any

import msgspec
from rest_framework import negotiation, parsers, renderers
from rest_framework.request import Request
from rest_framework.utils.encoders import JSONEncoder

from judgeval_site import jsontext


class JSONParser(parsers.BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[bytes], media_type: str | None = None, parser_context: Any = None) -> Any:
        return jsontext.parse(stream.read())


def _plain(value: Any) -> Any:
    return str.__str__(value) if isinstance(value, str) else JSONEncoder().default(value)


class JSONRenderer(renderers.BaseRenderer):
    """Stored JSON can pass through unparsed, as `msgspec.Raw`."""

    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping | None = None
    ) -> bytes:
        return b"" if data is None else msgspec.json.encode(data, enc_hook=_plain)


class AlwaysJSON(negotiation.DefaultContentNegotiation):
    """Each view has one format, so an Accept header is no reason to refuse a request."""

    def select_renderer(
        self, request: Request, renderers: Iterable[Any], format_suffix: str | None = None
    ) -> tuple[Any, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type
