"""Work that a person waits for runs outside the pumps, yet within the caps that the pumps keep together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from uuid import uuid4

from asgiref.sync import sync_to_async
from django.db import transaction

from jobs import leases, shares
from jobs.context import Commons, Context
from jobs.models import LEASE, Pump

ASK_EVERY_SECONDS = 0.1


class Guest(Context):
    """For each slot it signs on as a retiring pump, which takes no units and does not count as a worker."""

    def __init__(self) -> None:
        super().__init__(Commons())

    @asynccontextmanager
    async def slot(self, resource: str, cap: int) -> AsyncIterator[None]:
        pump = Pump(cluster=uuid4(), retiring=True)
        heartbeat = asyncio.create_task(_renew(pump))
        try:
            await pump.asave()
            while not await sync_to_async(_claim)(pump, resource, cap):
                self.waiting = "Waiting for a turn: the provider is at its limit of calls at a time."
                await asyncio.sleep(ASK_EVERY_SECONDS)
            self.waiting = ""
            yield
        finally:
            heartbeat.cancel()
            await sync_to_async(leases.dismiss)(Pump.objects.filter(pk=pump.pk), died=False)


@transaction.atomic
def _claim(pump: Pump, resource: str, cap: int) -> bool:
    """A pump is granted all that the others leave, and a guest keeps just one of that."""
    granted = shares.negotiate(pump, {resource: shares.Demand(cap, wanted=1, occupied=0)})[resource]
    return bool(granted and pump.shares.update(held=1))


async def _renew(pump: Pump) -> None:
    while True:
        await asyncio.sleep(LEASE.total_seconds() / 4)
        await sync_to_async(leases.renew)(pump)
