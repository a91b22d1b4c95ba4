"""A migrated database for as long as a command needs it: the one in DATABASE_URL, or the private one."""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from filelock import FileLock, Timeout

from evalsite.server.postgres import START_SECONDS, PrivatePostgres, StartError

MIGRATION_LOCK = 0x6576616C


@contextmanager
def database(*, share: bool) -> Iterator[PrivatePostgres | None]:
    """Yield the private cluster if this process runs it. With `share`, one that another process runs will do."""
    with ExitStack() as stack:
        postgres = None
        if not os.environ.get("DATABASE_URL"):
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
        _migrate()
        yield postgres


def _connect(patience: float) -> None:
    deadline = time.monotonic() + patience
    while True:
        try:
            return connection.ensure_connection()
        except OperationalError as error:
            if time.monotonic() >= deadline:
                raise StartError(f"The database cannot be reached: {error}") from error
            time.sleep(0.1)


def _migrate() -> None:
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_lock(%s)", [MIGRATION_LOCK])  # several commands may start at once
        call_command("migrate", verbosity=0, skip_checks=True)
        cursor.execute("SELECT pg_advisory_unlock(%s)", [MIGRATION_LOCK])
