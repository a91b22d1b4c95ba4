"""PostgreSQL's advisory locks, for what has no row to lock. Each is held until the transaction ends."""

from django.db import connection


def lock(name: str, *, shared: bool = False) -> None:
    _ask("pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock", name)


def try_lock(name: str) -> bool:
    return _ask("pg_try_advisory_xact_lock", name)


def _ask(function: str, name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtextextended(%s, 0))", [name])
        return bool(cursor.fetchone()[0])
