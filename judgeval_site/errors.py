"""What an operation raises when it will not do what was asked. Every door shows the message as it is."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any


class Refusal(Exception):
    status = 422

    def __init__(self, message: str, problems: Sequence[Any] = ()) -> None:
        super().__init__(message)
        self.problems = problems


class Malformed(Refusal):
    status = 400


class Forbidden(Refusal):
    status = 403


class NotFound(Refusal):
    status = 404


class Conflict(Refusal):
    status = 409


class TooLarge(Refusal):
    status = 413


class Busy(Refusal):
    status = 503


@contextmanager
def named_in_body() -> Iterator[None]:
    """Something unknown in a request's body makes the request invalid. Its URL was found."""
    try:
        yield
    except NotFound as missing:
        raise Refusal(str(missing)) from None
