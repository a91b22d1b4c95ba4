"""One job inside one pump: its units in flight, and the outcomes that wait to be stored."""

import asyncio
import logging
import math
import time
from collections.abc import Callable
from typing import Any

from jobs.context import Context
from jobs.kinds import Work
from jobs.leases import Lease
from jobs.models import Job

MAX_LAPSES = 8
MAX_LEASE = 1000
HELD_UP = 16  # units that may wait for a provider, beside those whose calls are under way

logger = logging.getLogger(__name__)


class Serving:
    def __init__(self, job: Job, work: Work[Any, Any], context: Context, on_hunger: Callable[[], None]) -> None:
        self.job = job
        self.work = work
        self.context = context
        self.width = min(job.concurrency, context.commons.sockets.limit)  # the most units that can go on here at once
        self.tasks: dict[int, asyncio.Task[None]] = {}
        self.in_flight: dict[int, Any] = {}
        self.outcomes: dict[int, Any] = {}
        self.reported_waiting: str | None = None
        self.dry_until = 0.0  # the queue had nothing for us: no use in asking before then
        self._begun = False
        self._on_hunger = on_hunger

    def appetite(self, just_finished: int) -> int:
        """How many more units to lease, so that the next ones are at hand without a trip to the database."""
        if time.monotonic() < self.dry_until:
            return 0
        if not self._begun:  # with more, the pump that has later rows might take the whole cap before the first rows
            return min(math.ceil(self.width / 2), MAX_LEASE)
        stock, least = 2 * self.width, self.width / 2
        if self.context.waiting:  # not stocked, or at the end one pump would still have a pile while the others idle
            stock, least = min(self.width, self.context.commons.sockets.inside + HELD_UP), 1
        wanted = stock + 2 * just_finished - len(self.tasks)
        return min(wanted, MAX_LEASE) if wanted >= least else 0

    def begin(self, leases: list[Lease], items: list[Any]) -> None:
        self._begun = True
        for lease, item in zip(leases, items, strict=True):
            if lease.lapses >= MAX_LAPSES:
                self.outcomes[lease.unit] = self.work.give_up(item, f"{MAX_LAPSES} workers died while they had this.")
            else:
                self.tasks[lease.unit] = asyncio.create_task(self._perform(lease.unit, item))

    def drop_unstarted(self) -> list[int]:
        unstarted = [unit for unit in self.tasks if unit not in self.in_flight]
        for unit in unstarted:
            self.tasks.pop(unit).cancel()
        return unstarted

    def interrupt(self, reason: str) -> None:
        for unit, item in self.in_flight.items():
            self.tasks.pop(unit).cancel()
            self.outcomes[unit] = self.work.give_up(item, reason)
        self.in_flight.clear()

    def cancel(self) -> None:
        for task in self.tasks.values():
            task.cancel()

    async def _perform(self, unit: int, item: Any) -> None:
        async with self.context.slot(f"job:{self.job.pk}", self.job.concurrency):
            await self.work.ready()
            self.in_flight[unit] = item
            try:
                outcome = await self.work.perform(item)
            except Exception as error:
                logger.exception("A unit of %s broke", self.job)
                outcome = self.work.give_up(item, internal_error(error))
            del self.in_flight[unit], self.tasks[unit]
            self.outcomes[unit] = outcome
        if not self.tasks or len(self.tasks) == self.width:
            self._on_hunger()


def internal_error(error: Exception) -> str:
    return f"Evalsite met an unexpected {type(error).__name__}. The server's log has the details."
