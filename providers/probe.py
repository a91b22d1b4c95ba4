"""Test connection: one try, while the admin waits."""

import asyncio
from contextlib import aclosing
from dataclasses import dataclass, field

from asgiref.sync import async_to_sync

from history.storable import storable
from providers.chat import Chat, Reply
from providers.failures import Cause, RequestError
from providers.link import Link
from providers.models import MAX_MODEL_NAME, Provider
from providers.network import Network

LIST_SECONDS, CHAT_SECONDS = 10, 60
MAX_MODELS = 5000
GREETING = [{"role": "user", "content": "Reply with the one word: OK"}]


@dataclass
class Finding:
    ok: bool = True
    message: str = ""
    listed: list[str] = field(default_factory=list)
    reply: Reply | None = None


@async_to_sync
async def examine(provider: Provider, model: str) -> Finding:
    link, finding = Link(provider), Finding()
    async with aclosing(Network()) as network:
        try:
            names = await asyncio.wait_for(link.models(network), LIST_SECONDS)
            finding.listed = storable(sorted({name for name in names if len(name) <= MAX_MODEL_NAME})[:MAX_MODELS])[0]
            count = len(finding.listed)
            finding.message = f"Connected. “{provider}” lists {count:,} model{'s' * (count != 1)}."
        except (RequestError, TimeoutError) as error:
            finding.ok, finding.message = False, _explain(link, error, LIST_SECONDS)
        if model:  # whatever came of the list, which not every server has
            try:
                finding.reply = await asyncio.wait_for(link.call(network, Chat(model, GREETING)), CHAT_SECONDS)
                finding.ok, finding.message = True, f"Connected. “{model}” answered."
            except (RequestError, TimeoutError) as error:
                finding.ok, finding.message = False, _explain(link, error, CHAT_SECONDS)
    return finding


def _explain(link: Link, error: RequestError | TimeoutError, seconds: int) -> str:
    late = RequestError(Cause.TIMEOUT, f"did not answer within {seconds} seconds.")
    return link.explain(error if isinstance(error, RequestError) else late)
