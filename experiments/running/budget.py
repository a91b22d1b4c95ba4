"""What a revision spends, and its cap, as one pump keeps them."""

import asyncio

from experiments.models import Revision
from jobs import actions as jobs

LOOK_SECONDS = 0.02
RAMP = 4  # more units may be in flight for each that has shown what one costs
PARTS = 8  # pumps spend unseen by each other, so their parts together must be well below the whole


class Budget:
    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self.cap = revision.experiment.spending_cap
        self.spent = revision.spent  # by all pumps, as last read
        self.own = 0.0  # by this pump; the event loop writes it
        self.own_stored = 0.0  # the part of that which `spent` includes; the database thread writes it
        self._running = self._finished = 0  # units
        self._dearest = 0.0
        self._queue = asyncio.Lock()

    async def start(self) -> None:
        """Wait until the cap has room for another unit. Each must then `finish`."""
        if self.cap is not None:
            async with self._queue:
                while not self._has_room(self.cap - self.spent):  # noqa: ASYNC110
                    await asyncio.sleep(LOOK_SECONDS)
        self._running += 1

    def finish(self, cost: float) -> None:
        self._running -= 1
        self._finished += 1
        self._dearest = max(self._dearest, cost)

    def spend(self, cost: float | None) -> float:
        self.own += cost or 0
        return cost or 0

    def store(self, amount: float) -> None:
        """Add to the revision's total, under the job's row lock, and stop the job at the cap."""
        if not amount:
            return
        stored = Revision.objects.filter(pk=self.revision.pk)
        self.spent = stored.values_list("spent", flat=True).get() + amount
        self.own_stored += amount
        stored.update(spent=self.spent)
        if self.cap is not None and self.spent >= self.cap:
            dollars = f"{self.cap:,.2f}".removesuffix(".00") if self.cap >= 0.1 else f"{self.cap:g}"
            jobs.stop(self.revision.job, f"It reached its spending cap of ${dollars}.", interrupt=False)

    def _has_room(self, left: float) -> bool:
        """Units in flight count as the dearest so far. Each pump risks only a part of what is left."""
        unseen = self.own - self.own_stored + self._running * self._dearest
        return self._running <= RAMP * self._finished and PARTS * unseen < left
