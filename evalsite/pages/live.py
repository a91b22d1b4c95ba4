"""Live pages. A consumer sends each part of its page whose state differs from what this browser last got.

It keeps nothing from one connection to the next, so a reconnect can miss nothing.
"""

import asyncio
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncJsonWebsocketConsumer
from channels.layers import get_channel_layer
from django.http import Http404, QueryDict
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.actor import Actor
from accounts.roles import Role
from evalsite.middleware import browser_time_zone
from evalsite.pages.sockets import FORBIDDEN, socket_member
from jobs import notices

MIN_PAUSE_SECONDS = 0.2
MAX_PAUSE_SECONDS = 5  # it looks again unasked: access may have ended, or a notice been lost
REST_PER_EFFORT = 10  # so that a browser takes at most a tenth of a core from the run that it watches


class Part(NamedTuple):
    """The inside of the element with this `id`. `context` is called only if `state` has changed."""

    id: str
    state: object
    template: str
    context: Callable[[], dict[str, Any]]


class LiveConsumer(AsyncJsonWebsocketConsumer):  # type: ignore[misc]
    """Subclasses give `parts`. The route captures `project`, and the page holds `<live-updates src="…">`."""

    relay: ClassVar[asyncio.Task[None] | None] = None
    pusher: asyncio.Task[None] | None = None

    def parts(self, actor: Actor, query: QueryDict, **arguments: Any) -> Iterable[Part]:
        """Raise Http404 for what is not this project's."""
        raise NotImplementedError

    async def connect(self) -> None:
        self.sent: dict[str, object] = {}
        self.changed = asyncio.Event()
        first = await database_sync_to_async(self._look)()
        if first is None:
            await self.close(FORBIDDEN)
            return
        if LiveConsumer.relay is None or LiveConsumer.relay.done():
            LiveConsumer.relay = asyncio.create_task(_relay())
        self.groups = [f"project.{self.project_id}"]  # Channels leaves these on disconnect
        await self.channel_layer.group_add(self.groups[0], self.channel_name)
        await self.accept()
        await self.send_json(first)
        self.changed.set()  # for what happened before we joined the group
        self.pusher = asyncio.create_task(self._push())

    async def disconnect(self, code: int) -> None:
        if self.pusher:
            self.pusher.cancel()

    async def receive(self, text_data: str | None = None, bytes_data: bytes | None = None) -> None:
        """Browsers have nothing to say here."""

    async def project_changed(self, event: dict[str, Any]) -> None:
        self.changed.set()

    async def _push(self) -> None:
        effort = 0.0
        try:
            while True:
                await asyncio.sleep(min(max(MIN_PAUSE_SECONDS, REST_PER_EFFORT * effort), MAX_PAUSE_SECONDS))
                with suppress(TimeoutError):
                    await asyncio.wait_for(self.changed.wait(), MAX_PAUSE_SECONDS)
                self.changed.clear()
                began = time.monotonic()
                update = await database_sync_to_async(self._look)()
                effort = time.monotonic() - began
                if update is None:
                    return await self.close(FORBIDDEN)  # type: ignore[no-any-return]
                if update:
                    await self.send_json(update)
        except Exception:
            await self.close(1011)  # the browser reconnects
            raise

    def _look(self) -> dict[str, str] | None:
        """The changed parts' HTML by id, or None if this person may not see the page."""
        arguments = dict(self.scope["url_route"]["kwargs"])
        del arguments["project"]
        actor = socket_member(self.scope, Role.VIEWER)
        if not actor:
            return None
        self.project_id = actor.project.pk
        update: dict[str, str] = {}
        with timezone.override(browser_time_zone(self.scope["cookies"])):
            try:
                for part in self.parts(actor, QueryDict(self.scope["query_string"]), **arguments):
                    if part.id not in self.sent or self.sent[part.id] != part.state:
                        self.sent[part.id] = part.state
                        update[part.id] = render_to_string(part.template, {"actor": actor} | part.context())
            except Http404:
                return None
        return update


async def _relay() -> None:
    """This process's one LISTEN, passed on to its consumers."""
    async for project_id in notices.listen(notices.CHANGES):
        await get_channel_layer().group_send(f"project.{project_id}", {"type": "project.changed"})
