"""What a revision spends, and its cap, as one pump keeps them."""

import asyncio

from experiments.models import Revision
from jobs import actions as jobs

LOOK_SECONDS = 0.02


class Budget:
    def __init__(self, revision: Revision) -> None:
        self.revision = revision
        self.cap = revision.experiment.spending_cap
        self.spent = revision.spent  # by all pumps, as last read
        self.own = 0.0  # by this pump; the event loop writes it
        self.own_stored = 0.0  # the part of that which `spent` includes; the database thread writes it

    async def allows(self) -> None:
        """Other pumps spend from the same cap unseen, so each uses only half of what is left between two flushes."""
        while self.cap is not None and 2 * (self.own - self.own_stored) >= self.cap - self.spent:  # noqa: ASYNC110
            await asyncio.sleep(LOOK_SECONDS)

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
            jobs.stop(self.revision.job, f"It reached its spending cap of ${self.cap:g}.", interrupt=False)
