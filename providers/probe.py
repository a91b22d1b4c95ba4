"""Test connection: one try, while the admin waits."""

import asyncio
import wave
from contextlib import aclosing
from dataclasses import dataclass, field
from io import BytesIO

from asgiref.sync import async_to_sync

from history.storable import storable
from providers.calls import Call, Drawing, Speech, Transcription
from providers.chat import Chat, Reply
from providers.failures import Cause, RequestError
from providers.link import Link
from providers.models import MAX_MODEL_NAME, ModelType, Provider
from providers.network import Network

LIST_SECONDS, CALL_SECONDS = 10, 60
MAX_MODELS = 5000
GREETING = [{"role": "user", "content": "Reply with the one word: OK"}]


@dataclass
class Finding:
    ok: bool = True
    message: str = ""
    listed: list[str] = field(default_factory=list)
    reply: Reply | None = None


def small_call(model: str, model_type: str) -> Call:
    match model_type:
        case ModelType.TTS:
            return Speech(model, "OK", {"voice": "alloy"})  # OpenAI insists on a voice
        case ModelType.STT:
            with wave.open(silence := BytesIO(), "wb") as sound:
                sound.setparams((1, 2, 16_000, 0, "NONE", ""))
                sound.writeframes(bytes(32_000))
            return Transcription(model, silence.getvalue())
        case ModelType.IMAGE:
            return Drawing(model, "A black dot")
    return Chat(model, GREETING)


@async_to_sync
async def examine(provider: Provider, call: Call | None) -> Finding:
    link, finding = Link(provider), Finding()
    async with aclosing(Network()) as network:
        try:
            names = await asyncio.wait_for(link.models(network), LIST_SECONDS)
            finding.listed = storable(sorted({name for name in names if len(name) <= MAX_MODEL_NAME})[:MAX_MODELS])[0]
            count = len(finding.listed)
            finding.message = f"Connected. “{provider}” lists {count:,} model{'s' * (count != 1)}."
        except (RequestError, TimeoutError) as error:
            finding.ok, finding.message = False, _explain(link, error, LIST_SECONDS)
        if call:  # whatever came of the list, which not every server has
            try:
                finding.reply = await asyncio.wait_for(link.call(network, call), CALL_SECONDS)
                finding.ok, finding.message = True, f"Connected. “{call.model}” answered."
            except (RequestError, TimeoutError) as error:
                finding.ok, finding.message = False, _explain(link, error, CALL_SECONDS)
    return finding


def _explain(link: Link, error: RequestError | TimeoutError, seconds: int) -> str:
    late = RequestError(Cause.TIMEOUT, f"did not answer within {seconds} seconds.")
    return link.explain(error if isinstance(error, RequestError) else late)
