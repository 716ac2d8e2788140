from typing import Any

from django.db import models

from judgeval_site import jsontext


class JSONTextField(models.Field):
    """JSON kept as text, because PostgreSQL's jsonb reorders keys and refuses NUL."""

    def get_internal_type(self) -> str:
        return "TextField"

    def from_db_value(self, value: str | None, *context: Any) -> Any:
        return None if value is None else jsontext.loads(value)

    def get_prep_value(self, value: Any) -> str | None:
        return None if value is None else jsontext.dumps(value)


class TextOf(models.Func):
    """A JSON column as its stored text, so that it is neither parsed nor compared as JSON."""

    template = "%(expressions)s"
    output_field = models.TextField()


def storable(text: str) -> str:
    """Text for a plain column. PostgreSQL cannot hold NUL, so it becomes its visible symbol."""
    return text.replace("\0", "␀")
