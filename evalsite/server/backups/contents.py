"""What writing and restoring a backup agree on."""

import psycopg
from django.db import Error, connection
from pydantic import BaseModel

from media import store

FORMAT = 1
MANIFEST = "manifest.json"
FILES = "files/"
PIECE_BYTES = 2**20


class Manifest(BaseModel):
    format: int
    migrations: set[tuple[str, str]]
    tables: dict[str, list[str]]
    sequences: dict[str, int]
    media_files: int


def failures() -> tuple[type[Exception], ...]:
    """Those of the disk, the database and the bucket."""
    return OSError, Error, psycopg.Error, *store.failures()


def member_of(table: str) -> str:
    return f"tables/{table}"


def quoted(*names: str) -> str:
    return ", ".join('"{}"'.format(name.replace('"', '""')) for name in names)


def tables() -> dict[str, list[str]]:
    """Each with the columns that are not computed."""
    with connection.cursor() as cursor:
        cursor.execute("""
            SELECT relname, array_agg(attname::text ORDER BY attnum)
            FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
            WHERE relnamespace = current_schema()::regnamespace AND relkind = 'r' AND relname <> 'evalsite_secret'
                AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
            GROUP BY 1 ORDER BY 1
        """)
        return dict(cursor.fetchall())


def settle_session() -> None:
    """Whatever the server's own settings, values read the same at both ends, and a long copy is not cut off."""
    with connection.cursor() as cursor:
        cursor.execute("""
            SET datestyle = iso; SET intervalstyle = postgres; SET extra_float_digits = 3;
            SET statement_timeout = 0; SET idle_in_transaction_session_timeout = 0
        """)
