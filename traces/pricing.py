from functools import cache
from math import isclose

from accounts.models import Project
from providers.models import Price
from providers.prices import at_entered_rates, at_listed_price, find_listing
from traces.conventions.facts import Usage
from traces.spans import Kind

Tokens = tuple[int, int, int, int]  # fresh input, read from the cache, written to it, and output

# The GenAI conventions' names of providers, where genai-prices knows them by no name like it.
HOSTS = {"x_ai": "x-ai", "gcp.gen_ai": "google", "azure.ai.inference": "azure", "az.ai.inference": "azure"}


class Prices:
    """A span costs what it says, else the price that an admin gave its model, else the published one."""

    def __init__(self, project: Project) -> None:
        by_token = Price.objects.filter(provider__project=project, input__isnull=False)
        self._entered = {price.model: price for price in by_token.order_by("pk")}
        self._flat_rates = cache(_flat_rates)  # for one request only, as published prices can vary by the hour

    def cost(self, usage: Usage, kind: str, provider: str, model: str, asked_model: str) -> float | None:
        read, written = usage.input, (0 if kind == Kind.EMBEDDING else usage.output)
        if usage.cost is not None or read is None or written is None or not model:
            return usage.cost
        cached, stored = usage.cache_read or 0, usage.cache_write or 0
        if price := self._entered.get(model) or self._entered.get(asked_model):
            return at_entered_rates(price, read, cached, written)
        tokens = read - cached - stored, cached, stored, written
        rates = self._flat_rates(provider, model)
        return (_at(rates, tokens) if rates else _published(provider, model, tokens)) or None


def _published(provider: str, model: str, tokens: Tokens) -> float:
    listing = find_listing(model, HOSTS.get(provider, provider) or None)
    fresh, cached, stored, written = tokens
    usage = {"input_tokens": fresh + cached + stored, "cache_read_tokens": cached, "cache_write_tokens": stored}
    return (listing and at_listed_price(listing, usage | {"output_tokens": written})) or 0


def _flat_rates(provider: str, model: str) -> list[float] | None:
    """The price of one token of each sort, unless it depends on a call's size. The price list is slow to ask."""
    rates = [_published(provider, model, one) for one in ((1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1))]
    huge = (10**8, 10**8, 10**8, 10**8)
    return rates if isclose(_at(rates, huge), _published(provider, model, huge)) else None


def _at(rates: list[float], tokens: Tokens) -> float:
    return sum(rate * count for rate, count in zip(rates, tokens, strict=True))
