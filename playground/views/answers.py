"""A websocket that takes the page's form once, streams each panel's answer, and closes. Closing it stops the calls."""

import asyncio
import logging
from typing import Any

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from django.core.exceptions import TooManyFieldsSent, ValidationError
from django.http import QueryDict
from django.template.loader import render_to_string

from accounts.roles import Role
from evals.views.parts import posted
from evalsite.pages.sockets import FORBIDDEN, socket_member
from experiments.views.setup.run_form import usable_datasets
from experiments.views.setup.shelf import Shelf
from playground.actions import prepare_call
from playground.panels import Call
from playground.views.bench import VariablesForm, panel_forms
from providers.chat import CallError
from providers.streaming import Stream

SEND_EVERY_SECONDS = 0.05
TOO_BIG = 1009

logger = logging.getLogger(__name__)


class Answers(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    """Sends `{panel, text, anew, status}` as an answer grows, and `{panel, html}` once it is whole."""

    work: asyncio.Task[None] | None = None

    async def connect(self) -> None:
        allowed = await database_sync_to_async(socket_member)(self.scope, Role.EDITOR)
        await (self.accept() if allowed else self.close(FORBIDDEN))

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        self.work = self.work or asyncio.create_task(self._answer_all(text_data or ""))

    async def disconnect(self, code: int) -> None:
        if self.work:
            self.work.cancel()

    async def _answer_all(self, form: str) -> None:
        try:
            calls = await database_sync_to_async(self._prepare)(form)
            async with asyncio.TaskGroup() as group:
                for panel, call in (calls or {}).items():
                    group.create_task(self._answer(panel, call))
        except TooManyFieldsSent:
            await self.close(TOO_BIG)
        except Exception:
            logger.exception("The playground broke")  # `disconnect` cancels this task, which would silence a raise
            await self.close(1011)
        else:
            await self.close(FORBIDDEN if calls is None else 1000)

    def _prepare(self, form: str) -> dict[str, Call | str] | None:
        """For each panel its call, or why there is none. None if this person may no longer ask."""
        actor = socket_member(self.scope, Role.EDITOR)
        if actor is None:
            return None
        data = posted(QueryDict(form))
        panels = panel_forms(data, Shelf(actor.project))
        variables = VariablesForm(data, panels, usable_datasets(actor.project)).given
        calls: dict[str, Call | str] = {}
        for one in panels:
            try:
                if one.panel is None:
                    raise ValidationError([message for messages in one.errors.values() for message in messages])
                calls[str(one.prefix)] = prepare_call(one.panel, variables, actor=actor)
            except ValidationError as error:
                calls[str(one.prefix)] = " ".join(error.messages)
        return {panel: call for panel, call in calls.items() if data.get("only") in (None, panel)}

    async def _answer(self, panel: str, call: Call | str) -> None:
        if isinstance(call, str):
            return await self._show(panel, {"error": call})
        stream = Stream()
        relay = asyncio.create_task(self._relay(panel, call, stream))
        try:
            outcome: dict[str, Any] = {"reply": await call.answer(stream)}
        except CallError as error:
            outcome = {"error": str(error)}
        finally:
            relay.cancel()
        return await self._show(panel, outcome | {"stream": stream, "provider": call.provider})

    async def _relay(self, panel: str, call: Call, stream: Stream) -> None:
        sent = said = ""
        while True:
            await asyncio.sleep(SEND_EVERY_SECONDS)
            text = stream.text
            status = call.context.waiting or ("Answering…" if text else "Thinking…" if stream.reasoning else "")
            if (text, status) != (sent, said):
                anew = not text.startswith(sent)  # the call was retried
                added = text if anew else text[len(sent) :]
                await self.send_json({"panel": panel, "text": added, "anew": anew, "status": status})
                sent, said = text, status

    async def _show(self, panel: str, outcome: dict[str, Any]) -> None:
        await self.send_json({"panel": panel, "html": render_to_string("playground/answer.html", outcome)})
