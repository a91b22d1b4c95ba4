"""The pump: an event loop that serves every active job, with all database work in batches on other threads."""

import asyncio
import logging
import time
from contextlib import suppress

from jobs import actions, leases, notices, shares
from jobs.context import Commons, Context, DatabaseThread
from jobs.kinds import KINDS
from jobs.models import ACTIVE, LEASE, Job, Pump
from jobs.outages import will_pass
from jobs.serving import Serving, internal_error

TICK_SECONDS = 0.1
HEARTBEAT_SECONDS = 2
DRY_SECONDS = 0.5

logger = logging.getLogger(__name__)


class LeaseLostError(Exception):
    """This pump was taken for dead."""


class Loop:
    def __init__(self, pump: Pump, seconds: float) -> None:
        self.pump = pump
        self.retire_at = time.monotonic() + seconds
        self.wake = asyncio.Event()
        self.commons = Commons(on_shortage=self.wake.set)
        self.serving: dict[tuple[int, str], Serving] = {}
        self.ending: dict[int, asyncio.Task[None]] = {}
        # Neither a heartbeat nor the next batch waits for a slow verdict, or for the other.
        self.batches, self.heartbeats, self.endings = self.commons.database, DatabaseThread(), DatabaseThread()

    async def run(self) -> None:
        """Serve until it is time to retire and what was started is stored."""
        try:
            async with asyncio.TaskGroup() as self.group:
                chores = [self.group.create_task(chore) for chore in (self._beat(), self._listen())]
                while not self.pump.retiring or self.serving or self.ending:
                    self.wake.clear()
                    await self._tick()
                    await self._rest()
                for chore in chores:
                    chore.cancel()
        finally:
            for serving in self.serving.values():
                serving.cancel()
            for closing in (self.commons, self.heartbeats, self.endings):
                await closing.aclose()

    def retire(self) -> None:
        self.retire_at = 0
        self.wake.set()

    async def _beat(self) -> None:
        while True:
            asked_at = time.monotonic()
            if not await self.heartbeats(leases.renew, self.pump):
                raise LeaseLostError("It was silent for too long, and others have its work.")
            self.commons.leased_until = asked_at + LEASE.total_seconds()
            await asyncio.sleep(HEARTBEAT_SECONDS)

    async def _listen(self) -> None:
        async for _ in notices.listen(notices.WORK):
            self.wake.set()

    async def _rest(self) -> None:
        busy = self.serving or self.commons.gates or self.pump.retiring
        with suppress(TimeoutError):
            async with asyncio.timeout(TICK_SECONDS if busy else HEARTBEAT_SECONDS):
                await self.wake.wait()

    async def _tick(self) -> None:
        self.pump.retiring = time.monotonic() >= self.retire_at
        jobs = await self.batches(lambda: list(Job.objects.filter(status__in=ACTIVE).order_by("-priority", "-pk")))
        for ended in self.serving.keys() - {(job.pk, job.kind) for job in jobs}:
            self.serving.pop(ended).cancel()
        for job in jobs:
            try:
                await self._serve(job)
            except Exception as error:
                await self._blame(job, error)
        await self._share_caps()

    async def _serve(self, job: Job) -> None:
        name = (job.pk, job.kind)
        if name not in self.serving:
            if self.pump.retiring:
                return
            context = Context(self.commons, job.pk, job.priority)
            work = await self.batches(KINDS[job.kind], job, context)
            self.serving[name] = Serving(job, work, context, self.wake.set)
        serving = self.serving[name]

        if job.stop_reason or self.pump.retiring:
            unstarted = serving.drop_unstarted()
            if job.interrupt:
                serving.interrupt(job.stop_reason)
            if unstarted:
                await self.batches(leases.hand_back, self.pump, unstarted)
        else:
            await self._refill(serving)
        await self._flush(serving)

        if not serving.tasks and not serving.outcomes:
            if job.pk not in self.ending:
                self.ending[job.pk] = self.group.create_task(self._end(job))
            if self.pump.retiring:
                del self.serving[name]

    async def _refill(self, serving: Serving) -> None:
        if count := serving.appetite(len(serving.outcomes)):
            leased = await self.batches(leases.lease, self.pump, serving.job, count)
            if len(leased) < count and not serving.job.standing:  # which may be fed at any moment
                serving.dry_until = time.monotonic() + DRY_SECONDS
            if leased:
                serving.begin(leased, await self.batches(serving.work.load, [lease.key for lease in leased]))

    async def _flush(self, serving: Serving) -> None:
        outcomes, serving.outcomes = serving.outcomes, {}
        waiting = serving.context.waiting
        if outcomes or (serving.tasks and waiting != serving.reported_waiting):
            serving.reported_waiting = waiting
            await self.batches(leases.deliver, self.pump, serving.job, serving.work, outcomes, waiting)

    async def _end(self, job: Job) -> None:
        try:
            await self.endings(actions.end_if_done, job.pk)
        except Exception as error:
            await self._blame(job, error)
        finally:
            del self.ending[job.pk]

    async def _blame(self, job: Job, error: Exception) -> None:
        """A lost database ends this pump, and its successor carries on. Any other fault is the job's own."""
        if will_pass(error):
            raise error
        logger.error("%s broke", job, exc_info=error)
        await self.batches(actions.fail, job, internal_error(error))

    async def _share_caps(self) -> None:
        gates = self.commons.gates
        demands = {
            resource: shares.Demand(gate.cap, gate.wanted, max(gate.limit, gate.inside))
            for resource, gate in gates.items()
        }
        if not demands:
            return
        for resource, limit in (await self.batches(shares.negotiate, self.pump, demands)).items():
            gates[resource].resize(limit)
            if not (limit or demands[resource].occupied or gates[resource].wanted):
                del gates[resource]
