"""A project's audio and images, as a job's event loop reaches them: on threads, and without the database."""

import asyncio

from django.core.exceptions import ValidationError

from media import store
from media.references import parse
from media.store import Written
from providers.chat import CallError


class Files:
    def __init__(self, project_id: int) -> None:
        self._project_id = project_id

    async def read(self, value: str) -> bytes:
        if (reference := parse(value)) is None:
            raise CallError("The row holds no file there.")
        try:
            return await asyncio.to_thread(store.fetch, self._project_id, reference)
        except ValidationError as error:
            raise CallError(error.messages[0]) from None

    async def write(self, content: bytes) -> Written:
        try:
            return await asyncio.to_thread(store.write, self._project_id, content)
        except ValidationError as error:
            raise CallError(f"The model's answer cannot be kept. {error.messages[0]}") from None
