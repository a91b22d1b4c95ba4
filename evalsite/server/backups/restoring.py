"""`evalsite restore`: the tables are made and filled in one transaction, so a failure leaves the target empty."""

import os
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor

from evalsite.server import folders, instance
from evalsite.server.backups import contents
from evalsite.server.backups.contents import Manifest, quoted
from evalsite.server.database import connected, migration_lock, prepare
from evalsite.server.postgres import StartError

# What zipfile raises, according to which of a file's bytes are wrong.
DAMAGE = (BadZipFile, zlib.error, EOFError, KeyError, ValueError, RuntimeError)


def restore(path: Path) -> str:
    try:
        with ExitStack() as stack:
            with _blaming(path):
                archive = stack.enter_context(ZipFile(path))
                manifest = Manifest.model_validate_json(archive.read(contents.MANIFEST))
                _require_known(manifest)
                secrets = folders.parse_secrets(archive.read(folders.SECRETS).decode())
                _require_whole(archive, manifest)
            _require_room_for(secrets)
            stack.enter_context(connected(share=False))
            with migration_lock(), ExitStack() as undo:
                _require_empty()
                with transaction.atomic():
                    _make_tables(manifest)
                    _fill_tables(archive, manifest)
                    _write_media(archive, undo)
                    _adopt(secrets)
                undo.pop_all()
            prepare()
    except contents.failures() as error:
        raise StartError(f"{path} could not be restored: {error}") from error
    return f"Restored {path}, with {manifest.media_files:,} media files."


@contextmanager
def _blaming(path: Path) -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise StartError(f"{path} is damaged, cut short, or no backup of Evalsite. Nothing was restored.") from error


def _require_known(manifest: Manifest) -> None:
    if manifest.format != contents.FORMAT or instance.from_the_future(manifest.migrations):
        raise StartError("This backup is of a newer Evalsite. Upgrade, then restore it.")
    if manifest.migrations - instance.known_migrations():
        raise StartError("This backup is of an instance with single sign-on. Set the EVALSITE_OIDC_ variables first.")


def _require_whole(archive: ZipFile, manifest: Manifest) -> None:
    lacking = set(map(contents.member_of, manifest.tables)) - set(archive.namelist())
    if lacking or len(_media_in(archive)) != manifest.media_files or archive.testzip():
        raise BadZipFile


def _require_room_for(secrets: dict[str, str]) -> None:
    """The environment outranks the data folder's file, which is all that we can write."""
    for name, ours in instance.secrets().items():
        if ours not in (secrets[name], folders.read_secrets(settings.DATA_DIR).get(name)):
            raise StartError(
                f"{name} in the environment is not the backup's. Unset it, or take the backup's from "
                f"`unzip -p FILE {folders.SECRETS}`."
            )


def _require_empty() -> None:
    if contents.tables():
        raise StartError("The database is not empty. Restore into a new data folder, or a new database.")
    if os.getenv("EVALSITE_S3_BUCKET") and any(default_storage.listdir("media")):
        raise StartError(
            "EVALSITE_S3_BUCKET holds media already, and two instances would remove each other's as unused. "
            "Name a new prefix, as in bucket/restored. The backup has all its files."
        )


def _make_tables(manifest: Manifest) -> None:
    """As they were when the backup was made. Later migrations follow once the rows are in."""
    executor = MigrationExecutor(connection)
    nodes = executor.loader.graph.node_map
    last = [key for key in manifest.migrations if not manifest.migrations & {one.key for one in nodes[key].children}]
    executor.migrate(sorted(last))


def _fill_tables(archive: ZipFile, manifest: Manifest) -> None:
    contents.settle_session()
    ours = list(contents.tables())
    with connection.cursor() as cursor, _unchecked(ours):
        cursor.execute(f"TRUNCATE {quoted(*ours)}")  # of what the migrations put in
        for table in ours:
            with (
                archive.open(contents.member_of(table)) as member,
                cursor.copy(f"COPY {quoted(table)} ({quoted(*manifest.tables[table])}) FROM STDIN (FREEZE)") as copy,
            ):
                while piece := member.read(contents.PIECE_BYTES):
                    copy.write(piece)
        for sequence, value in manifest.sequences.items():
            cursor.execute("SELECT setval(to_regclass(%s), %s)", [quoted(sequence), value])
    with connection.cursor() as cursor:
        cursor.execute(f"ANALYZE {quoted(*ours)}")


@contextmanager
def _unchecked(tables: list[str]) -> Iterator[None]:
    """Triggers would count rows a second time. Indexes and foreign keys are far quicker made once, afterwards."""
    with connection.cursor() as cursor:
        cursor.execute(
            """
            WITH ours AS (SELECT quote_ident(name)::regclass AS id FROM unnest(%s::text[]) AS name)
            SELECT 'ALTER TABLE ' || id || ' DISABLE TRIGGER USER', 'ALTER TABLE ' || id || ' ENABLE TRIGGER USER'
            FROM ours
            UNION ALL
            SELECT 'ALTER TABLE ' || id || ' DROP CONSTRAINT ' || quote_ident(conname),
                'ALTER TABLE ' || id || ' ADD CONSTRAINT ' || quote_ident(conname) || ' ' || pg_get_constraintdef(oid)
            FROM pg_constraint JOIN ours ON id = conrelid WHERE contype = 'f'
            UNION ALL
            SELECT 'DROP INDEX ' || indexrelid::regclass, pg_get_indexdef(indexrelid)
            FROM pg_index JOIN ours ON id = indrelid
            WHERE NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = indexrelid)
            """,
            [tables],
        )
        steps = cursor.fetchall()
        cursor.execute(";".join(off for off, _ in steps))
        yield
        cursor.execute(";".join(on for _, on in reversed(steps)))


def _media_in(archive: ZipFile) -> list[str]:
    return [name for name in archive.namelist() if name.startswith(contents.FILES)]


def _write_media(archive: ZipFile, undo: ExitStack) -> None:
    for member in _media_in(archive):
        name = member.removeprefix(contents.FILES)
        if not default_storage.exists(name):  # one that was there is not ours to remove
            undo.callback(default_storage.delete, name)
        default_storage.save(name, ContentFile(archive.read(member)))  # which mends one that a power cut left empty
    os.sync()  # on disk before the rows that name them


def _adopt(secrets: dict[str, str]) -> None:
    if secrets != instance.secrets():
        folders.set_aside(settings.DATA_DIR / folders.SECRETS)  # they may be all that opens another database's keys
        folders.write_secrets(settings.DATA_DIR, secrets)
        settings.SECRET_KEY = secrets["EVALSITE_SECRET_KEY"]
        settings.ENCRYPTION_KEY = secrets["EVALSITE_ENCRYPTION_KEY"]
    instance.forget_secrets()
    instance.require_same_secrets()
