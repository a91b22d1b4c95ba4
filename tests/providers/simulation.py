"""Pacing and patience on a clock that jumps to the next timer, so minutes of waiting take no time."""

import asyncio
import random
import selectors
from concurrent.futures import ThreadPoolExecutor

from providers.chat import Reply
from providers.failures import Cause, RequestError
from tests.providers.calling import Job


class Jumping(selectors.DefaultSelector):
    now = 1000.0

    def select(self, timeout=None):
        self.now += timeout or 0
        return []


def simulate(coroutine):
    """The result, and the seconds that it would have taken."""
    clock = Jumping()
    loop = asyncio.SelectorEventLoop(clock)
    loop.time = lambda: clock.now
    random.seed(0)
    with ThreadPoolExecutor(1) as thread:
        result = thread.submit(loop.run_until_complete, coroutine).result()
    loop.close()
    return result, clock.now - 1000


class Endpoint:
    """Takes the place of `Link.call`. `behave(seconds, chat)` returns the error to raise, if any."""

    def __init__(self, monkeypatch, behave, latency=0.1):
        self.requests = 0

        async def chat(link, network, request, stream):
            self.requests += 1
            await asyncio.sleep(random.uniform(0.002, 0.004))
            if error := behave(asyncio.get_running_loop().time() - 1000, request):
                raise error
            await asyncio.sleep(latency)
            return Reply("OK")

        monkeypatch.setattr("providers.link.Link.call", chat)


def error(cause, wait=None):
    return RequestError(cause, cause.name.lower(), wait=wait)


def limiter(rate, burst, hint, faults=0.0):
    """A token bucket."""
    tokens, filled = burst, 0

    def behave(now, chat):
        nonlocal tokens, filled
        tokens, filled = min(burst, tokens + (now - filled) * rate), now
        if tokens < 1:
            return error(Cause.THROTTLED, hint)
        tokens -= 1
        return error(Cause.FAULT) if random.random() < faults else None

    return behave


def run_job(provider, cells, at_once, pumps=1):
    """The errors, and the seconds taken. The pumps share the cells, and each has its own pace."""
    jobs, numbers, errors = [Job(provider) for _ in range(pumps)], iter(range(cells)), []

    async def work(job):
        for number in numbers:
            if isinstance(outcome := await job.ask_number(number), str):
                errors.append(outcome)

    async def all_work():
        await asyncio.gather(*(work(job) for _ in range(at_once // pumps) for job in jobs))

    return errors, simulate(all_work())[1]
