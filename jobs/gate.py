"""A semaphore whose size can change, and at which jobs take turns."""

import asyncio
from collections import deque
from collections.abc import Callable

Turn = tuple[int, int]  # a job's priority and id


class Gate:
    def __init__(self, cap: int, limit: int = 0, on_shortage: Callable[[], None] = lambda: None) -> None:
        self.cap = cap  # for all pumps together
        self.limit = limit  # this pump's share
        self.inside = 0
        self._queues: dict[Turn, deque[asyncio.Future[None]]] = {}
        self._on_shortage = on_shortage

    @property
    def wanted(self) -> int:
        return min(self.cap, self.inside + sum(map(len, self._queues.values())))

    async def enter(self, turn: Turn) -> None:
        if self.inside < self.limit:
            self.inside += 1
            return
        if not self._queues and not self.limit:
            self._on_shortage()
        admission = asyncio.get_running_loop().create_future()
        self._queues.setdefault(turn, deque()).append(admission)
        try:
            await admission
        except asyncio.CancelledError:
            if not admission.cancelled():  # admitted and cancelled in the same instant
                self.leave()
            raise

    def leave(self) -> None:
        self.inside -= 1
        self._admit()

    def resize(self, limit: int) -> None:
        self.limit = limit
        self._admit()

    def _admit(self) -> None:
        while self._queues and self.inside < self.limit:
            # The first queue of the highest priority is served, and then goes to the back.
            turn = max(self._queues, key=lambda turn: turn[0])
            queue = self._queues.pop(turn)
            admission = queue.popleft()
            if queue:
                self._queues[turn] = queue
            if not admission.cancelled():
                self.inside += 1
                admission.set_result(None)
