import os
from importlib import import_module

from django.conf import settings
from django.db import models
from msgspec import Struct

from datasets.traces.prices import Usage, cost_of
from judges.providers.calls import Client
from judgeval_site.fields import JSONTextField

# With the reply, this fits a context window of 128,000 tokens.
DEFAULT_BUDGET = 100_000


class Protocol(models.TextChoices):
    ANTHROPIC = "anthropic"
    OPENAI = "openai", "OpenAI-compatible"


PUBLIC_URLS: dict[str, str] = {
    Protocol.ANTHROPIC: "https://api.anthropic.com",
    Protocol.OPENAI: "https://api.openai.com/v1",
}


class Price(Struct, forbid_unknown_fields=True):
    """In US dollars for a million tokens. Cached tokens cost as much as others unless they have a price."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None

    def of(self, usage: Usage) -> float:
        fresh = max(0, usage.input_tokens - usage.cache_read_tokens - usage.cache_write_tokens)
        cached = ((usage.cache_read_tokens, self.cache_read), (usage.cache_write_tokens, self.cache_write))
        parts = ((fresh, self.input), (usage.output_tokens, self.output), *cached)
        return sum(tokens * (self.input if price is None else price) for tokens, price in parts) / 10**6


class Provider(models.Model):
    """An account with a model service. Its key stays in the environment.

    Only the built-in one of each protocol reads the usual variables, so that no other server is sent their key.
    """

    name = models.SlugField(unique=True, help_text="A judge names its model as provider/model.")
    protocol = models.CharField(max_length=20, choices=Protocol)
    url = models.CharField("base URL", max_length=500, blank=True)
    key_name = models.CharField("variable that holds the key", max_length=100, blank=True)
    max_calls = models.PositiveIntegerField("concurrent calls", null=True, blank=True, help_text="Across all workers.")
    budget_tokens = models.PositiveIntegerField(
        null=True,
        blank=True,
        help_text=f"The most input for one call; {DEFAULT_BUDGET:,} by default. Longer traces are read with tools.",
    )
    prices = JSONTextField(default=dict, blank=True)
    # The back-off that all workers share; see `runs.scoring.throttling`.
    lowered_limit = models.PositiveIntegerField(null=True)
    paused_until = models.FloatField(default=0)
    throttled_since = models.FloatField(null=True)
    last_trouble = models.TextField(blank=True)

    def __str__(self) -> str:
        return self.name

    @property
    def is_built_in(self) -> bool:
        return self.name == self.protocol

    @property
    def key_variable(self) -> str:
        return self.key_name or (f"{self.protocol.upper()}_API_KEY" if self.is_built_in else "")

    @property
    def own_url(self) -> str:
        return self.url or (os.environ.get(f"{self.protocol.upper()}_BASE_URL", "") if self.is_built_in else "")

    @property
    def base_url(self) -> str:
        return self.own_url or PUBLIC_URLS[self.protocol]

    @property
    def key(self) -> str:
        return os.environ.get(self.key_variable, "").strip()

    @property
    def is_configured(self) -> bool:
        """A local server needs an address, but no key."""
        return bool(self.key or (self.own_url and not self.key_name))

    @property
    def how_to_configure(self) -> str:
        own_server = "" if self.key_name else f" (or {self.protocol.upper()}_BASE_URL, for a server of your own)"
        return f"Set {self.key_variable}{own_server} and restart the server."

    @property
    def concurrency(self) -> int:
        return self.max_calls or settings.MODEL_CONCURRENCY

    @property
    def limit_now(self) -> int:
        """Of concurrent calls, with any back-off."""
        return min(self.lowered_limit or self.concurrency, self.concurrency)

    @property
    def budget(self) -> int:
        return self.budget_tokens or DEFAULT_BUDGET

    def cost(self, usage: Usage | None, model: str) -> float | None:
        """In US dollars, or None where it is not known."""
        if usage is None:
            return None
        price = self.prices.get(model) or self.prices.get("*")
        return Price(**price).of(usage) if price else cost_of(usage, model, self.protocol)

    def connect(self) -> Client:
        # Imported on demand: an SDK takes about a second, which the web server and commands are spared.
        module = import_module(f"judges.providers.{self.protocol}_api")
        return module.Client(self.base_url, self.key or "none", settings.MODEL_TIMEOUT_SECONDS)
