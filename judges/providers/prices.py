from functools import lru_cache
from typing import Any

from judges.providers.calls import Usage


def cost_of(usage: Usage, model: str, protocol: str) -> float | None:
    """In US dollars, or None where the model's price is not known."""
    import genai_prices  # its price list takes a fifth of a second to load, and few processes need it

    listed = _listing(model, protocol)
    if listed is None:
        return None
    provider, model_info = listed
    used = genai_prices.Usage(
        input_tokens=usage.input_tokens,
        output_tokens=usage.output_tokens,
        cache_read_tokens=usage.cache_read_tokens,
        cache_write_tokens=usage.cache_write_tokens,
    )
    try:
        return float(model_info.calc_price(used, provider).total_price)
    except ValueError:  # the server reported counts that cannot be, such as more cached tokens than tokens
        return None


@lru_cache(maxsize=256)
def _listing(model: str, protocol: str) -> Any:
    import genai_prices

    try:
        found = genai_prices.calc_price(genai_prices.Usage(input_tokens=0), model, provider_id=protocol)
    except LookupError:
        return None
    return found.provider, found.model
