"""Calls to models as a job makes them: capped, paced, retried and priced."""

import asyncio
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace

from jobs.context import Context
from providers.attachments import attached
from providers.calls import Call
from providers.chat import CallError, Reply
from providers.failures import Cause, RequestError
from providers.link import Link
from providers.models import Provider
from providers.network import Network
from providers.pace import Paces
from providers.patience import Attempts, Patience
from providers.prices import PriceList
from providers.replay import Replay
from providers.streaming import Stream


class Caller:
    """One job's calls. Make it on a thread that may use the database; its calls never do."""

    def __init__(self, context: Context, providers: Iterable[Provider], were_up: Collection[str] = ()) -> None:
        """`were_up` are the ids of those that have answered this job already: their silence is an outage."""
        by_id = {str(provider.pk): provider for provider in providers}
        self._context = context
        self._prices = {pk: PriceList(provider) for pk, provider in by_id.items()}
        self._replays = {pk: Replay(provider) for pk, provider in by_id.items() if provider.is_recorded}
        self._links = {pk: Link(provider) for pk, provider in by_id.items() if not provider.is_recorded}
        self._were_up = were_up
        self._patience: dict[tuple[str, str, type], Patience] = {}
        self._reasons_to_wait: Counter[str] = Counter()

    async def call(self, provider_id: str, call: Call, stream: Stream | None = None) -> Reply:
        if provider_id in self._links:
            reply = await self._persist(provider_id, call, stream)
        elif provider_id in self._replays:
            reply = self._replays[provider_id].answer(call)
        else:
            raise CallError("The provider of this model has been deleted.")
        cost = self._prices[provider_id].cost(call.model, reply)
        return reply if cost == reply.cost else replace(reply, cost=cost)

    async def _persist(self, provider_id: str, call: Call, stream: Stream | None) -> Reply:
        link = self._links[provider_id]
        patience = self._patience.setdefault(
            (provider_id, call.model, type(call)), Patience(was_up=provider_id in self._were_up)
        )
        clock = asyncio.get_running_loop().time
        attempts = Attempts()
        while not patience.final:
            try:
                reply = await self._attempt(provider_id, call, patience, stream)
            except RequestError as error:
                delay = patience.retry_in(error, attempts, clock())
                if delay is None:
                    outage, mishap = error.cause is not Cause.REQUEST, error.cause in (Cause.TIMEOUT, Cause.FAULT)
                    raise CallError(link.explain(patience.final or error), outage=outage, mishap=mishap) from None
                if error.cause is Cause.THROTTLED:
                    delay = self._context.commons.service(Paces)[provider_id].refused(error.wait)
                stumble = attempts.failed == 1 and not error.wait  # over too soon to be worth a notice
                with nullcontext() if stumble else self._waiting(link, error.cause):
                    await asyncio.sleep(delay)
            else:
                if reply:
                    patience.answered(clock())
                    return reply
        raise CallError(link.explain(patience.final), outage=True)

    async def _attempt(self, provider_id: str, call: Call, patience: Patience, stream: Stream | None) -> Reply | None:
        """None if the job gave up on the model while this call waited for its turn."""
        context, link = self._context, self._links[provider_id]
        cap, pace = link.provider.max_concurrency, context.commons.service(Paces)[provider_id]
        async with context.slot(f"provider:{provider_id}", cap) if cap else nullcontext():
            with nullcontext() if pace.rate is None else self._waiting(link, Cause.THROTTLED):
                await pace.wait(context.turn, lambda: not patience.final)
            async with context.socket():
                if patience.final:
                    return None
                call = await attached(call, link.provider.project_id)
                return await link.call(context.commons.service(Network), call, stream)

    @contextmanager
    def _waiting(self, link: Link, cause: Cause) -> Iterator[None]:
        """Have the run's page say why it is held up, for as long as any call is."""
        why = (
            "is limiting the rate, so calls are spaced out" if cause is Cause.THROTTLED else "is failing. Trying again"
        )
        reason, reasons = f"Provider “{link.provider.name}” {why}.", self._reasons_to_wait
        reasons[reason] += 1
        self._context.waiting = next(iter(reasons))
        try:
            yield
        finally:
            reasons[reason] -= 1
            if not reasons[reason]:
                del reasons[reason]
            self._context.waiting = next(iter(reasons), "")
