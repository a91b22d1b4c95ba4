"""`evalsite backup`: one snapshot of the database, which holds up nobody's work, and the media that it names."""

from io import BufferedWriter
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction

from evalsite.server import folders, instance
from evalsite.server.backups import contents
from evalsite.server.backups.contents import Manifest, quoted
from evalsite.server.database import connected, is_private, migration_lock
from evalsite.server.postgres import StartError
from media import store
from media.models import MediaFile


def back_up(path: Path) -> str:
    """It does not migrate, so a new version can back up its database before it upgrades it."""
    if is_private() and not (settings.DATA_DIR / "postgres").exists():
        raise StartError(f"There is no database in {settings.DATA_DIR}. Set EVALSITE_DATA_DIR or DATABASE_URL.")
    if path.exists() and not path.is_file():
        raise StartError(f"{path} is not a file.")
    with connected(share=True):
        with migration_lock():
            if not instance.applied_migrations():
                raise StartError("The database is empty, so there is nothing to back up.")
            instance.require_same_version()
            instance.require_same_secrets()
        try:
            with folders.replacing(path) as file, ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest, absent = _write(archive)
                lost = MediaFile.objects.filter(pk__in=absent).count()  # those erased meanwhile are rightly gone
                earlier = f" The earlier backup is now {folders.set_aside(path)}." if lost and path.exists() else ""
        except contents.failures() as error:
            raise StartError(f"{path} could not be written: {error}") from error
    done = f"Wrote {path}: {path.stat().st_size / 1e6:,.1f} MB, with {manifest.media_files:,} media files."
    if lost:
        raise StartError(
            f"{done} It lacks {lost:,} that are not in this host's storage. Do all hosts share one?{earlier}"
        )
    return f"{done} It is not encrypted, and unlocks every provider key."


@transaction.atomic
def _write(archive: ZipFile) -> tuple[Manifest, list[int]]:
    with connection.cursor() as cursor:
        cursor.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        contents.settle_session()
        tables = contents.tables()
        cursor.execute(f"LOCK {quoted(*tables)} IN ACCESS SHARE MODE")  # only a migration waits for this
        media_files, absent = _write_media(archive)
        for table, columns in tables.items():
            member: Any = archive.open(contents.member_of(table), "w", force_zip64=True)
            with (
                BufferedWriter(member, contents.PIECE_BYTES) as buffer,
                cursor.copy(f"COPY {quoted(table)} ({quoted(*columns)}) TO STDOUT") as copy,
            ):
                buffer.writelines(copy)
        cursor.execute(
            "SELECT sequencename, last_value FROM pg_sequences WHERE schemaname = current_schema() AND last_value > 0"
        )
        sequences = dict(cursor.fetchall())
    manifest = Manifest(
        format=contents.FORMAT,
        migrations=instance.applied_migrations(),
        tables=tables,
        sequences=sequences,
        media_files=media_files,
    )
    archive.writestr(folders.SECRETS, folders.format_secrets(instance.secrets()))
    archive.writestr(contents.MANIFEST, manifest.model_dump_json())
    return manifest, absent


def _write_media(archive: ZipFile) -> tuple[int, list[int]]:
    """How many files were written, and the ids of those that the storage lacks."""
    written, absent = 0, []
    for pk, project_id, digest in MediaFile.objects.values_list("pk", "project", "digest").iterator():
        name = store.path_of(project_id, digest)
        try:
            with default_storage.open(name) as file:
                content = file.read()
        except FileNotFoundError:
            absent.append(pk)
        else:
            archive.writestr(contents.FILES + name, content, ZIP_STORED)
            written += 1
    return written, absent
