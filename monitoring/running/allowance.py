import asyncio
from collections.abc import Awaitable, Callable

from django.db import transaction

from evals.models import Eval
from monitoring.models import Watch
from monitoring.models.watch import today
from providers.chat import Reply

Cost = float | None


class HeldError(Exception):
    """No judge may be called just now."""


class Allowance:
    """An eval's daily cap as one pump sees it: what all pumps have stored, and what this one has spent since."""

    def __init__(self, saved: Eval) -> None:
        self._watch = Watch.of(saved)
        self._unstored: list[Cost] = []
        self._last: list[Cost] = []  # the cost of the latest call, once there is one
        self._in_flight = 0
        self._landed = asyncio.Event()

    def refresh(self) -> None:
        self._watch = Watch.of(self._watch.eval)

    async def spend(self, call: Callable[[], Awaitable[Reply]]) -> Reply:
        """A call waits if those in flight, each costing what the last did, might use up what is left."""
        while self._in_flight and (not self._last or self._hold(self._last * self._in_flight)):
            self._landed.clear()
            await self._landed.wait()
        if reason := self._hold([]):
            raise HeldError(reason)
        self._in_flight += 1
        try:
            reply = await call()
        finally:
            self._in_flight -= 1
            self._landed.set()
        self._last = [reply.cost]
        self._unstored.append(reply.cost)
        return reply

    def store(self, costs: list[Cost]) -> None:
        if not costs:
            return
        with transaction.atomic():
            watch = Watch.objects.select_for_update(no_key=True).get(pk=self._watch.pk)
            watch.spent = watch.spent_today + sum(filter(None, costs))
            watch.unpriced_calls = watch.unpriced_today + costs.count(None)
            watch.spent_on = today()
            watch.save(update_fields=["spent", "unpriced_calls", "spent_on"])
        self._watch = watch
        for cost in costs:
            self._unstored.remove(cost)

    def _hold(self, expected: list[Cost]) -> str:
        costs = self._unstored + expected
        return self._watch.hold(sum(filter(None, costs)), costs.count(None))
