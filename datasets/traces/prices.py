"""What a model call costs, whether an agent or a judge made it."""

from functools import lru_cache
from typing import Any

from msgspec import Struct


class Usage(Struct, frozen=True, omit_defaults=True):
    input_tokens: int  # cached ones included
    output_tokens: int
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


def cost_of(usage: Usage, model: str, provider: str = "") -> float | None:
    """In US dollars, or None where the model's price is not known."""
    import genai_prices  # its price list takes a fifth of a second to load, and few processes need it

    listed = _listing(model, provider)
    if listed is None:
        return None
    used = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        return float(listed.model.calc_price(used, listed.provider).total_price)
    except ValueError:  # counts that cannot be, such as more cached tokens than tokens
        return None


@lru_cache(maxsize=256)
def _listing(model: str, provider: str) -> Any:
    import genai_prices

    try:
        return genai_prices.calc_price(genai_prices.Usage(input_tokens=0), model, provider_id=provider or None)
    except LookupError:
        return None
