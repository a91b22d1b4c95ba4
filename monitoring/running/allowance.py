"""An eval's daily cap. Each call is booked in the database before it is made, so the cap holds over all pumps."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from django.db import transaction

from evals.models import Eval
from jobs.context import Context
from jobs.outages import DATABASE_LOST
from monitoring.models import Watch
from providers.chat import Reply

Cost = float | None


class HeldError(Exception):
    """No judge may be called just now."""


@dataclass(slots=True)
class Bill:
    """What was booked for a target's calls, and what those that were answered did cost."""

    booked: list[Cost] = field(default_factory=list)
    paid: list[Cost] = field(default_factory=list)


class Allowance:
    def __init__(self, saved: Eval, context: Context) -> None:
        self._eval, self._commons = saved, context.commons
        self._held = ""  # as last read, so that a spent cap costs no query for each target
        self._usual: Cost = None  # what the latest call cost
        self._answered = False
        self._first_call = asyncio.Lock()

    def refresh(self) -> None:
        self._held = Watch.of(self._eval).hold()

    async def spend(self, call: Callable[[], Awaitable[Reply]], bill: Bill) -> Reply:
        """A call is booked at what the last one cost, so the first goes alone."""
        async with self._first_call:
            if not self._answered:
                return await self._spend(call, bill)
        return await self._spend(call, bill)

    def settle(self, bills: list[Bill]) -> None:
        """Put what was paid in the place of what was booked. After a crash the booking stands."""
        if booked := [cost for bill in bills for cost in bill.booked]:
            paid = [cost for bill in bills for cost in bill.paid]
            dollars = sum(filter(None, paid)) - sum(filter(None, booked))
            self._locked_watch().charge(dollars, paid.count(None) - booked.count(None))

    async def _spend(self, call: Callable[[], Awaitable[Reply]], bill: Bill) -> Reply:
        expected = self._usual
        try:
            held = self._held or await self._commons.database(self._book, expected)
        except DATABASE_LOST:
            held = "The database was away."
        if held:
            raise HeldError(held)
        bill.booked.append(expected)
        reply = await call()
        bill.paid.append(reply.cost)
        self._usual, self._answered = reply.cost, True
        return reply

    @transaction.atomic
    def _book(self, cost: Cost) -> str:
        """Returns why not, if the call may not be made."""
        watch = self._locked_watch()
        self._held = watch.hold()
        if not self._held:
            watch.charge(cost or 0, int(cost is None))
        return self._held

    def _locked_watch(self) -> Watch:
        return Watch.objects.select_for_update(no_key=True).get(eval=self._eval)
