"""Which provider serves a model. It is settled when a judge version is saved, and never changes after."""

from django.conf import settings

from judges.models import Protocol, Provider
from judgeval_site import limits
from judgeval_site.errors import Refusal

DEFAULT_MODELS = {Protocol.ANTHROPIC: "claude-sonnet-5-6", Protocol.OPENAI: "gpt-5.4-mini"}


def providers() -> dict[str, Provider]:
    """By name. Each protocol has one of its own name, which the environment sets up."""
    stored = {provider.name: provider for provider in Provider.objects.all()}
    for protocol in Protocol.values:
        if protocol not in stored:
            stored[protocol], _ = Provider.objects.get_or_create(name=protocol, defaults={"protocol": protocol})
    return stored


def choose_model(wanted: str) -> tuple[Provider, str]:
    """The provider and its name for the model. `wanted` is `provider/model`, a model alone, or empty."""
    if len(wanted) > limits.NAME_LENGTH or not wanted.isprintable():
        raise Refusal(f"A model's name is at most {limits.NAME_LENGTH} printable characters.")
    known = providers()
    anthropic, openai = known[Protocol.ANTHROPIC], known[Protocol.OPENAI]
    wanted = wanted.strip() or settings.DEFAULT_MODEL
    if not wanted:
        provider = openai if openai.is_configured and not anthropic.is_configured else anthropic
        return provider, DEFAULT_MODELS[Protocol(provider.protocol)]
    prefix, _, rest = wanted.partition("/")
    if rest and prefix in known:
        return known[prefix], rest
    only_anthropic = anthropic.is_configured and not openai.is_configured
    is_anthropics = wanted.startswith("claude") or (only_anthropic and not wanted.startswith("gpt"))
    return anthropic if is_anthropics else openai, wanted
