"""Live pages. Browsers that have the same page open share one feed, which reads and renders each change once.

A browser is sent the parts that differ from what it last got. Nothing outlives a connection, so a reconnect can miss
nothing.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, ClassVar, NamedTuple

import orjson
from channels.db import database_sync_to_async
from channels.generic.websocket import AsyncWebsocketConsumer
from django.http import Http404, QueryDict
from django.template.loader import render_to_string
from django.utils import timezone

from accounts.actor import Actor
from accounts.roles import Role
from evalsite.middleware import browser_time_zone
from evalsite.pages.direction import without_overrides
from evalsite.pages.sockets import FORBIDDEN, Admission, admit, lapsed
from jobs import notices
from jobs.outages import DATABASE_LOST, will_pass

MIN_PAUSE_SECONDS = 0.2
MAX_PAUSE_SECONDS = 5  # it looks again unasked: access may have ended, or a notice been lost
REST_PER_EFFORT = 10  # so that a feed takes at most a tenth of a core from the run that it shows
EAGER_SECONDS = 1  # except at first, when someone is waiting for the first cells
TRY_AGAIN = 1011

logger = logging.getLogger(__name__)


class Part(NamedTuple):
    """The inside of the element with this `id`. `context` is called only if `state` has changed."""

    id: str
    state: object
    template: str
    context: Callable[[], dict[str, Any]]


class Feed:
    """Subclasses give `parts`. The route captures `project`, and the page holds `<live-updates src="…">`."""

    open: ClassVar[dict[object, "Feed"]] = {}
    relay: ClassVar[asyncio.Task[None] | None] = None

    def parts(self, actor: Actor, query: QueryDict, **arguments: Any) -> Iterable[Part]:
        """`actor` has a project and a role, and is nobody in particular. Raise Http404 for what is not theirs."""
        raise NotImplementedError

    @classmethod
    def as_asgi(cls) -> Any:
        return Viewer.as_asgi(kind=cls)

    @classmethod
    def joined_by(cls, viewer: "Viewer") -> "Feed":
        scope, actor = viewer.scope, viewer.admission.actor
        key = (scope["path"], scope["query_string"], actor.project.pk, actor.role, browser_time_zone(scope["cookies"]))
        if key not in Feed.open:
            Feed.open[key] = cls(key, scope, Actor(actor.project, actor.role, name=""))
        if Feed.relay is None or Feed.relay.done():
            Feed.relay = asyncio.create_task(_relay())
        Feed.open[key].viewers.add(viewer)
        return Feed.open[key]

    def __init__(self, key: object, scope: dict[str, Any], actor: Actor) -> None:
        self.key, self.scope, self.actor = key, scope, actor
        self.viewers: set[Viewer] = set()
        self.states: dict[str, object] = {}
        self.html: dict[str, str] = {}
        self.changed = asyncio.Event()
        self.follower = asyncio.create_task(self._follow())

    def leave(self, viewer: "Viewer") -> None:
        self.viewers.discard(viewer)
        if not self.viewers:
            self.follower.cancel()
            del Feed.open[self.key]

    async def refresh(self) -> None:
        """Bring every viewer up to date, or else tell it why not."""
        viewers = list(self.viewers)
        try:
            html, refused = await database_sync_to_async(self._look)([viewer.admission for viewer in viewers])
        except Exception as error:
            if not (isinstance(error, Http404) or will_pass(error)):
                logger.exception("A live page could not be read")
            for viewer in viewers:
                viewer.end(FORBIDDEN if isinstance(error, Http404) else TRY_AGAIN)
            return
        for viewer in viewers:
            if viewer.admission in refused:
                viewer.end(FORBIDDEN)
            else:
                viewer.show(html)

    async def _follow(self) -> None:
        effort, eager_until = 0.0, time.monotonic() + EAGER_SECONDS
        while True:
            await asyncio.sleep(min(max(MIN_PAUSE_SECONDS, REST_PER_EFFORT * effort), MAX_PAUSE_SECONDS))
            with suppress(TimeoutError):
                await asyncio.wait_for(self.changed.wait(), MAX_PAUSE_SECONDS)
            self.changed.clear()
            began = time.monotonic()
            await self.refresh()
            effort = time.monotonic() - began if began > eager_until else 0

    def _look(self, admissions: list[Admission]) -> tuple[dict[str, str], list[Admission]]:
        """Every part's HTML by id, and who may no longer see it."""
        arguments = {name: value for name, value in self.scope["url_route"]["kwargs"].items() if name != "project"}
        html, states = dict(self.html), dict(self.states)
        with timezone.override(browser_time_zone(self.scope["cookies"])):
            for part in self.parts(self.actor, QueryDict(self.scope["query_string"]), **arguments):
                if part.id not in states or states[part.id] != part.state:
                    states[part.id] = part.state
                    rendered = render_to_string(part.template, {"actor": self.actor} | part.context())
                    html[part.id] = without_overrides(rendered)
        self.html, self.states = html, states
        return html, lapsed(self.actor.project, admissions)


class Viewer(AsyncWebsocketConsumer):  # type: ignore[misc]
    """One browser. It sends at its own pace, so a slow one skips updates and holds up no other."""

    admission: Admission

    def __init__(self, kind: type[Feed]) -> None:
        super().__init__()
        self.kind = kind
        self.html: dict[str, str] = {}
        self.close_code: int | None = None
        self.due = asyncio.Event()

    def show(self, html: dict[str, str]) -> None:
        self.html = html
        self.due.set()

    def end(self, code: int) -> None:
        self.close_code = code
        self.due.set()

    async def __call__(self, *connection: Any) -> None:
        self.feed: Feed | None = None
        self.pusher: asyncio.Task[None] | None = None
        try:
            await super().__call__(*connection)
        finally:
            if self.pusher:
                self.pusher.cancel()
            if self.feed:
                self.feed.leave(self)

    async def connect(self) -> None:
        try:
            admission = await database_sync_to_async(admit)(self.scope, Role.VIEWER)
        except DATABASE_LOST:
            admission = None  # a browser tries a refused handshake again
        if admission:
            self.admission = admission
            self.feed = self.kind.joined_by(self)
            await self.feed.refresh()  # or it might be sent something older than the page that it has just loaded
        if not admission or self.close_code:
            await self.close(FORBIDDEN)
            return
        await self.accept()
        self.pusher = asyncio.create_task(self._push())

    async def _push(self) -> None:
        sent: dict[str, str] = {}
        while await self.due.wait() and not self.close_code:
            self.due.clear()
            update = {name: html for name, html in self.html.items() if sent.get(name) != html}
            sent = self.html
            if update:
                await self.send(orjson.dumps(update).decode())
        await self.close(self.close_code)


async def _relay() -> None:
    """This process's one LISTEN, passed on to its feeds."""
    async for project_id in notices.listen(notices.CHANGES):
        for feed in Feed.open.values():
            if str(feed.actor.project.pk) == project_id:
                feed.changed.set()
