"""A migrated database for as long as a command needs it: the one in DATABASE_URL, or the private one."""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import count

from django.conf import settings
from django.core.management import call_command
from django.db import InterfaceError, OperationalError, connection
from filelock import FileLock, Timeout

from evalsite.server import instance
from evalsite.server.postgres import START_SECONDS, PrivatePostgres, StartError

MIGRATION_LOCK = 0x6576616C
TRIES_PER_WARNING = 30
KEEPALIVES = {"idle": 30, "interval": 10, "count": 3}

logger = logging.getLogger(__name__)


@contextmanager
def database(*, share: bool) -> Iterator[PrivatePostgres | None]:
    with connected(share=share) as postgres:
        prepare()
        yield postgres


@contextmanager
def connected(*, share: bool) -> Iterator[PrivatePostgres | None]:
    """Yield the private cluster if this process runs it. With `share`, one that another process runs will do."""
    with ExitStack() as stack:
        postgres = None
        if is_private():
            try:
                stack.enter_context(FileLock(settings.DATA_DIR / "postgres.lock").acquire(timeout=0 if share else 5))
            except Timeout:
                if not share:
                    raise StartError(f"Evalsite is already running in {settings.DATA_DIR}.") from None
                _connect(patience=START_SECONDS)
            else:
                postgres = PrivatePostgres(settings.DATA_DIR)
                stack.callback(postgres.stop)
                postgres.start()
        stack.callback(connection.close)
        _connect(patience=0)
        yield postgres


def is_private() -> bool:
    return not os.environ.get("DATABASE_URL")


def await_shared_database() -> None:
    """For `web` and `worker`, which may start before PostgreSQL does, and wait for as long as it takes."""
    if is_private():
        raise StartError("Separate processes need DATABASE_URL. Without one, `evalsite serve` runs everything.")
    for tries in count():
        try:
            prepare()
            return
        except (OperationalError, InterfaceError) as error:
            if tries % TRIES_PER_WARNING == 0:
                logger.warning("Waiting for the database: %s", error)
        finally:
            connection.close()
        time.sleep(1)


def prepare() -> None:
    """Refuse a database that is not this process's to use, and bring any other up to date."""
    with migration_lock():
        instance.require_same_version()
        instance.require_same_secrets()
        notice_vanished_hosts()
        applied = instance.applied_migrations()
        if missing := instance.known_migrations() - applied:
            if applied:
                logger.warning("This Evalsite is newer than its database. Migrations to apply: %d.", len(missing))
            call_command("migrate", verbosity=0, skip_checks=True)


def notice_vanished_hosts() -> None:
    """Or the locks of one that vanished inside a transaction would last two hours. A pooler takes no such options."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT quote_ident(current_database())")
        (name,) = cursor.fetchone()
        for setting, value in KEEPALIVES.items():
            cursor.execute(f"ALTER ROLE SESSION_USER IN DATABASE {name} SET tcp_keepalives_{setting} = {value}")


@contextmanager
def migration_lock() -> Iterator[None]:
    """Several processes may start at once. The lock ends with the connection, however its holder dies."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])
        yield
        cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])


def _connect(patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            return connection.ensure_connection()
        except OperationalError as error:
            if time.monotonic() >= deadline:
                raise StartError(f"The database cannot be reached: {error}") from error
            time.sleep(0.1)
