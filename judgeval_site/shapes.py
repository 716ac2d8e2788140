from typing import Any, TypeVar

import msgspec

from judgeval_site.errors import Refusal

Shaped = TypeVar("Shaped")


def shaped(data: Any, shape: type[Shaped], strict: bool = True) -> Shaped:
    """Plain data as a struct, or a refusal that names the place where it does not fit."""
    try:
        return msgspec.convert(data, shape, strict=strict)
    except msgspec.ValidationError as error:
        raise Refusal(f"{error}.".replace("`$.", "`")) from None
