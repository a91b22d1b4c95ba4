"""PostgreSQL's NOTIFY and LISTEN. A notice leaves when its transaction commits, and says only where to look."""

import asyncio
import logging
from collections.abc import AsyncIterator

import psycopg
from django.db import connection

WORK = "evalsite_work"
CHANGES = "evalsite_changes"

logger = logging.getLogger(__name__)


def wake_pumps() -> None:
    _notify(WORK, "")


def announce(project_id: int) -> None:
    """Have the project's live pages look again."""
    _notify(CHANGES, str(project_id))


def _notify(channel: str, payload: str) -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_notify(%s, %s)", [channel, payload])


async def listen(channel: str) -> AsyncIterator[str]:
    """The channel's payloads, for ever. Those sent during a reconnect are lost, so listeners also look unasked."""
    options = connection.get_connection_params()
    del options["cursor_factory"]
    while True:
        try:
            async with await psycopg.AsyncConnection.connect(**options, autocommit=True) as listener:
                await listener.execute(f"LISTEN {channel}")
                async for notice in listener.notifies():
                    yield notice.payload
        except psycopg.OperationalError as error:
            logger.warning("Lost the database while listening: %s", error)
            await asyncio.sleep(1)
