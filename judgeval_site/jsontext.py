"""JSON that keeps key order and whole numbers of any size."""

import hashlib
from typing import Any

import msgspec

from judgeval_site import limits
from judgeval_site.errors import Malformed

loads = msgspec.json.Decoder().decode
canonical = msgspec.json.Encoder(order="sorted").encode
lines = msgspec.json.Encoder().encode_lines
_encode = msgspec.json.Encoder().encode


def dumps(value: Any) -> str:
    return _encode(value).decode()


def digest(value: Any) -> str:
    """The same for equal values, whatever the order of their keys."""
    return hashlib.blake2b(canonical(value), digest_size=12).hexdigest()


def as_text(value: Any) -> str:
    """A string as it is, and anything else as JSON."""
    return value if isinstance(value, str) else dumps(value)


def pretty(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.format(dumps(value), indent=2)


def decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeError:
        raise Malformed("The file is not UTF-8 text.") from None


def parse(text: bytes | str, what: str = "The body") -> Any:
    """Reads JSON that came from outside, or refuses it with the cause."""
    try:
        value = loads(text)
    except RecursionError:
        raise _too_deep(what) from None
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise Malformed(f"{what} is not valid JSON: {error}.") from None
    if len(text) > limits.JSON_DEPTH:
        check_depth(value, what)
    return value


def parse_if_json(value: Any) -> Any:
    """The object or array that a string spells; any other value as it is."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return parse(value)
        except Malformed:
            pass
    return value


def check_depth(value: Any, what: str) -> None:
    level = [value]
    for _ in range(limits.JSON_DEPTH + 1):
        level = [
            child
            for parent in level
            if isinstance(parent, dict | list)
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, dict | list)
        ]
        if not level:
            return
    raise _too_deep(what)


def _too_deep(what: str) -> Malformed:
    return Malformed(f"{what} is nested more than {limits.JSON_DEPTH} levels deep.")
