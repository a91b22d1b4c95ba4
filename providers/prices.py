"""What a call costs: at the admin's price, else as the provider reports, else at its published price, else unknown."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import genai_prices
from genai_prices.data_snapshot import get_snapshot
from genai_prices.types import ModelInfo
from genai_prices.types import Provider as Host

from providers.chat import Reply
from providers.models import ModelType, Price, Provider

MILLION = 1_000_000


class Unit(NamedTuple):
    """What a model is billed by where tokens do not apply."""

    model_type: str
    name: str  # among a reply's units
    rate: str  # the field of an entered price
    size: int  # how many that price is for
    words: str


UNITS = (
    Unit(ModelType.TTS, "input_characters", "characters", MILLION, "a million characters"),
    Unit(ModelType.STT, "input_audio_seconds", "minute", 60, "a minute"),
    Unit(ModelType.IMAGE, "images", "image", 1, "an image"),
)
LISTED_UNITS: dict[str, str] = {
    "input_characters": "input_characters",
    "audio_seconds": "input_audio_seconds",
    "input_audio_seconds": "input_audio_seconds",
}


class PriceList:
    def __init__(self, provider: Provider) -> None:
        self._base_url = provider.base_url
        self.entered = {price.model: price for price in provider.prices.all()}

    def cost(self, model: str, reply: Reply) -> float | None:
        if (price := self.entered.get(model)) and (cost := at_entered_price(price, reply)) is not None:
            return cost
        if (
            reply.cost is None
            and (listing := find_listing(model, base_url=self._base_url))
            and (usage := _usage(reply))
        ):
            return at_listed_price(listing, usage, reply.tier)
        return reply.cost

    def rates(self, model: str) -> list[float]:
        """Dollars for a million tokens of input, cached input and output, in calls of a usual size, if known."""

        def cost(read: int, cached: int, written: int) -> float | None:
            return self.cost(model, Reply("", input_tokens=read, cached_tokens=cached, output_tokens=written))

        costs = [cost(1000, 0, 0), cost(1000, 1000, 0), cost(0, 0, 1000)]
        return [] if costs[0] is None else [(each or 0) * 1000 for each in costs]

    def unit_rates(self, model: str) -> list[tuple[float, str]]:
        """Dollars, and for what."""
        costs = [(self.cost(model, Reply("", units={unit.name: unit.size})), unit.words) for unit in UNITS]
        return [(cost, words) for cost, words in costs if cost is not None]


def estimate(provider: Provider, model: str, input_tokens: int, output_tokens: int) -> float | None:
    """The cost of one call in US dollars, or None if it is not known. Prices can be tiered by the size of a call."""
    return PriceList(provider).cost(model, Reply("", input_tokens=input_tokens, output_tokens=output_tokens))


def at_entered_price(price: Price, reply: Reply) -> float | None:
    for unit in UNITS:
        if unit.name in reply.units and (dollars := getattr(price, unit.rate)) is not None:
            return float(reply.units[unit.name] * dollars / unit.size)
    read, written = reply.input_tokens, reply.output_tokens
    if read is None or written is None:
        return None
    return at_entered_rates(price, read, min(reply.cached_tokens or 0, read), written)


def at_entered_rates(price: Price, read: int, cached: int, written: int) -> float | None:
    if price.input is None or price.output is None:
        return None
    for_cached = price.input if price.cached_input is None else price.cached_input
    return ((read - cached) * price.input + cached * for_cached + written * price.output) / MILLION


def _usage(reply: Reply) -> dict[str, float]:
    """In the names of genai-prices, which refuses a part that is larger than its whole."""
    usage = {name: reply.units[unit] for name, unit in LISTED_UNITS.items() if unit in reply.units}
    read, written = reply.input_tokens, reply.output_tokens
    if read is not None and written is not None:
        cached = min(reply.cached_tokens or 0, read)
        kept = min(reply.cache_write_tokens or 0, read - cached)
        usage |= {
            "input_tokens": read,
            "cache_read_tokens": cached,
            "cache_write_tokens": kept,
            "output_tokens": written,
        }
        for part, whole in (
            ("cache_write_1h_tokens", kept),
            ("input_audio_tokens", read),
            ("input_image_tokens", read),
            ("output_image_tokens", written),
        ):
            if part in reply.units:
                usage[part] = min(reply.units[part], whole)
    return usage


def at_listed_price(
    listing: tuple[Host, ModelInfo], usage: Mapping[str, float], tier: dict[str, str] | None = None
) -> float | None:
    host, listed = listing
    # Nothing comes of a model that is priced by some other unit, and that does not make it free.
    return float(listed.calc_price(genai_prices.Usage(**usage), host, price_context=tier).total_price) or None


@lru_cache(maxsize=4096)
def find_listing(model: str, host: str | None = None, base_url: str | None = None) -> tuple[Host, ModelInfo] | None:
    """From the data of genai-prices. Host or URL must match too: a local model may share a hosted one's name."""
    try:
        return get_snapshot().find_provider_model(model, None, host, base_url)
    except LookupError:
        return None
