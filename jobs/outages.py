"""When the database goes away, and when a worker falls silent with its connections still open."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from uuid import UUID

from django.db import InterfaceError, OperationalError, connection, connections

from jobs.models import Pump

DATABASE_LOST = (OperationalError, InterfaceError)
RECONNECT_SECONDS = 0.5
CONNECTION_NAME = "PGAPPNAME"  # libpq reads it for each new connection
PASSING_STATES = ("08", "40", "53", "55P03", "57", "58")  # connection, deadlock, resources, lock, shutdown, disk


def will_pass(error: BaseException | None) -> bool:
    """Whether it is the database's trouble, and not that of a statement which would fail again."""
    if not isinstance(error, DATABASE_LOST):
        return False
    state = getattr(error.__cause__, "sqlstate", None)
    return state is None or state.startswith(PASSING_STATES)


def await_database() -> None:
    """On a new connection, as the old one may have broken while it lay idle."""
    while True:
        connections.close_all()
        with suppress(*DATABASE_LOST):
            connection.ensure_connection()
            return
        time.sleep(RECONNECT_SECONDS)


@contextmanager
def connecting_as(owner: UUID) -> Iterator[None]:
    """Name the connections that this process opens meanwhile after a pump or a cluster, for `cut_off` to find."""
    before = os.environ.get(CONNECTION_NAME, "")
    os.environ[CONNECTION_NAME] = _name(owner)
    try:
        yield
    finally:
        os.environ[CONNECTION_NAME] = before


def cut_off_lapsed() -> None:
    """End the connections of lapsed pumps, and of clusters that have no others.

    One that froze, or lost its network, inside a transaction would else hold its locks against everyone.
    """
    lapsed = dict(Pump.objects.lapsed().values_list("pk", "cluster"))
    living = Pump.objects.exclude(pk__in=lapsed).values_list("cluster", flat=True)
    silent = {*lapsed, *lapsed.values()} - set(living)
    with connection.cursor() as cursor:
        cursor.execute(
            """
            SELECT pg_terminate_backend(pid, 1000) FROM pg_stat_activity
            WHERE usename = current_user AND application_name = ANY(%s)
                AND application_name <> current_setting('application_name')
            """,
            [list(map(_name, silent))],
        )


def _name(owner: UUID) -> str:
    return f"evalsite {owner}"
