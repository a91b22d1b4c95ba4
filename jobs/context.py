"""What a pump lends to the work that it runs."""

import asyncio
import math
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from typing import Any, Protocol, TypeVar, cast

from django.db import connections

from jobs.capacity import most_calls
from jobs.gate import Gate

LEASE_LOOK_SECONDS = 0.1


class Closing(Protocol):
    async def aclose(self) -> None: ...


C = TypeVar("C", bound=Closing)
T = TypeVar("T")


class DatabaseThread:
    """One thread, and so one connection, on which the loop has blocking calls run in turn."""

    def __init__(self) -> None:
        self._executor = ThreadPoolExecutor(1)

    async def __call__(self, function: Callable[..., T], *arguments: Any) -> T:
        return await asyncio.get_running_loop().run_in_executor(self._executor, function, *arguments)

    async def aclose(self) -> None:
        await self(connections.close_all)
        self._executor.shutdown()


class Commons:
    """What all jobs on one event loop share. Outside a pump nobody divides the caps, so a gate has its whole cap."""

    def __init__(self, on_shortage: Callable[[], None] | None = None) -> None:
        self.gates: dict[str, Gate] = {}
        self.sockets = Gate(most_calls(), most_calls())
        self.leased_until = math.inf  # on the monotonic clock; after it, others may have been given our slots
        self._on_shortage = on_shortage
        self._services: dict[Callable[[], Any], Closing] = {}

    @property
    def database(self) -> DatabaseThread:
        """The thread of the pump's batches, which whatever else runs on it holds up."""
        return self.service(DatabaseThread)

    def gate(self, resource: str, cap: int) -> Gate:
        if resource not in self.gates:
            self.gates[resource] = Gate(cap, 0, self._on_shortage) if self._on_shortage else Gate(cap, cap)
        self.gates[resource].cap = cap
        return self.gates[resource]

    def service(self, make: Callable[[], C]) -> C:
        """The one thing that `make` made for this loop, such as a pool of connections."""
        if make not in self._services:
            self._services[make] = make()
        return cast(C, self._services[make])

    async def aclose(self) -> None:
        for service in self._services.values():
            await service.aclose()


class Context:
    """One job's view of the pump."""

    def __init__(self, commons: Commons, job_id: int = 0, priority: int = 0) -> None:
        self.commons = commons
        self.turn = (priority, job_id)
        self.waiting = ""  # set it to say why work is held up, and clear it after; the run's page shows it

    @asynccontextmanager
    async def slot(self, resource: str, cap: int) -> AsyncIterator[None]:
        """Wait for, and hold, one of the `cap` slots that `resource` has across all jobs and workers."""
        gate = self.commons.gate(resource, cap)
        await gate.enter(self.turn)
        try:
            yield
        finally:
            gate.leave()

    @asynccontextmanager
    async def socket(self) -> AsyncIterator[None]:
        """Wait until this process has room for another call, and is sure that its slots are still its own."""
        await self.commons.sockets.enter(self.turn)
        try:
            while time.monotonic() >= self.commons.leased_until:  # noqa: ASYNC110
                await asyncio.sleep(LEASE_LOOK_SECONDS)
            yield
        finally:
            self.commons.sockets.leave()
