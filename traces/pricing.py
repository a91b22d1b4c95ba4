from accounts.models import Project
from providers.models import Price
from providers.prices import at_entered_price, at_listed_price, find_listing
from traces.conventions.facts import Usage
from traces.spans import Kind


class Prices:
    """A span costs what it says, else the price that an admin gave its model, else the published one."""

    def __init__(self, project: Project) -> None:
        self._entered = {price.model: price for price in Price.objects.filter(provider__project=project).order_by("pk")}

    def cost(self, usage: Usage, kind: str, provider: str, model: str, asked_model: str) -> float | None:
        read, written = usage.input, (0 if kind == Kind.EMBEDDING else usage.output)
        if usage.cost is not None or read is None or written is None or not model:
            return usage.cost
        cached = usage.cache_read or 0
        if price := self._entered.get(model) or self._entered.get(asked_model):
            return at_entered_price(price, read, cached, written)
        if listing := find_listing(model, provider or None):
            stored = {"cache_write_tokens": usage.cache_write} if usage.cache_write else {}
            return at_listed_price(
                listing, input_tokens=read, cache_read_tokens=cached, output_tokens=written, **stored
            )
        return None
