from typing import Any, TypeVar

import msgspec

from judgeval_site.errors import Refusal

Shape = TypeVar("Shape")


def shaped(data: Any, shape: type[Shape], strict: bool = True) -> Shape:
    """Plain data as a struct, or a refusal that names the place where it does not fit."""
    try:
        return msgspec.convert(data, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise Refusal(f"{error}.".replace("`$.", "`")) from None
