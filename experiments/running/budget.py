"""A spending cap, as one pump keeps it."""

import asyncio

LOOK_SECONDS = 0.02


class Budget:
    def __init__(self, cap: float | None, spent: float) -> None:
        self.cap = cap
        self.spent = spent  # by all pumps, as last read
        self.own = 0.0  # by this pump; the event loop writes it
        self.own_stored = 0.0  # the part of that which `spent` includes; the database thread writes it

    @property
    def exhausted(self) -> bool:
        return self.cap is not None and self.spent >= self.cap

    async def allows(self) -> None:
        """Other pumps spend from the same cap unseen, so each uses only half of what is left between two flushes."""
        while self.cap is not None and 2 * (self.own - self.own_stored) >= self.cap - self.spent:  # noqa: ASYNC110
            await asyncio.sleep(LOOK_SECONDS)

    def stored(self, own: float, spent: float) -> None:
        self.spent = spent
        self.own_stored += own
