import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing

from jobs.context import Commons, Context
from providers.caller import Caller
from providers.chat import CallError, Chat


def question(text="What is 2 + 3?", model="strong", **params):
    return Chat(model, [{"role": "user", "content": text}], params)


def run(coroutine):
    """On a thread of its own, as the browser tests leave an event loop running on this one."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(asyncio.run, coroutine).result()


class Job:
    """A job's caller, outside a pump."""

    def __init__(self, provider, commons=None):
        self.provider_id = str(provider.pk)
        self.context = Context(commons or Commons())
        self.caller = Caller(self.context, [provider])

    async def ask(self, chat=None):
        """The reply, or the message of the error."""
        try:
            return await self.caller.call(self.provider_id, chat or question())
        except CallError as error:
            return str(error)

    async def ask_number(self, number):
        return await self.ask(question(str(number)))

    async def ask_many(self, count, at_once):
        room = asyncio.Semaphore(at_once)

        async def one(number):
            async with room:
                return await self.ask_number(number)

        return await asyncio.gather(*map(one, range(count)))

    def run(self, coroutine):
        async def closing():
            async with aclosing(self.context.commons):
                return await coroutine

        return run(closing())


def ask(provider, chat=None):
    job = Job(provider)
    return job.run(job.ask(chat))


def ask_many(provider, count, at_once):
    job = Job(provider)
    return job.run(job.ask_many(count, at_once))
