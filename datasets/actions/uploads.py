"""A file that waits in the preview, and its import: at once if it is small, else by a worker, with progress."""

import logging
import zlib
from contextlib import closing
from dataclasses import asdict
from datetime import timedelta
from pathlib import PurePath
from uuid import UUID

from django.core.exceptions import PermissionDenied, ValidationError
from django.db import connections, transaction
from django.db.models import F
from django.utils import timezone
from django_q.tasks import async_task

from accounts.actor import Actor
from accounts.roles import Role
from datasets.actions.importing import import_file
from datasets.examples import Options
from datasets.files.reading import check_size
from datasets.models import Upload
from history.audit import authorship
from history.locks import try_lock
from history.storable import storable
from jobs.chores import chore

AT_ONCE_BYTES = 2**20
MAX_ATTEMPTS = 3
PATIENCE = timedelta(seconds=20)
KEPT = timedelta(days=1)

logger = logging.getLogger(__name__)


def stage(content: bytes, filename: str, name: str = "", *, actor: Actor) -> Upload:
    actor.require(Role.EDITOR)
    check_size(len(content))
    filename, name = storable([filename, name or PurePath(filename).stem[:120]])[0]
    return Upload.objects.create(
        project=actor.project,
        filename=filename,
        name=name,
        size=len(content),
        content=zlib.compress(content, 1),
        **authorship(actor),
    )


def content_of(upload: Upload) -> bytes:
    return zlib.decompress(upload.content)


def start_import(upload: Upload, name: str, options: Options, *, actor: Actor) -> None:
    """Pressed twice, it starts once."""
    actor.require(Role.EDITOR, upload.project_id)
    ready = Upload.objects.filter(pk=upload.pk, status__in=[Upload.Status.STAGED, Upload.Status.FAILED])
    asked = storable({"name": name, "options": asdict(options)})[0]
    restarted = {"status": Upload.Status.IMPORTING, "queued_at": timezone.now(), "attempts": 0, "outcome": ""}
    if ready.update(**asked, **restarted, **authorship(actor)):
        if upload.size <= AT_ONCE_BYTES:
            run_import(upload.pk)
        else:
            async_task(import_in_worker, upload.pk)
    upload.refresh_from_db()


def import_in_worker(pk: UUID) -> None:
    """The django-q2 task. That would keep an exception's text for good, with any row that it quotes."""
    try:
        run_import(pk)
    except Exception:
        logger.exception("An import broke")


def run_import(pk: UUID) -> None:
    """Its transaction holds a lock, by which a second delivery and `tidy` know that it lives."""
    uploads = Upload.objects.filter(pk=pk, status=Upload.Status.IMPORTING)
    # Progress has to show before the import commits, so it goes over a connection of its own.
    with transaction.atomic(), closing(connections.create_connection("default")) as outside:
        upload = uploads.select_related("project", "author").first() if _lock(pk) else None
        if upload is None:
            return

        def report(written: int, total: int) -> None:
            if upload.size > AT_ONCE_BYTES:
                with outside.cursor() as cursor:
                    cursor.execute(
                        "UPDATE datasets_upload SET written = %s, total = %s WHERE id = %s", [written, total, pk]
                    )

        try:
            options, actor = Options(**upload.options), _actor_of(upload)
            done = import_file(content_of(upload), upload.filename, upload.name, options, actor=actor, progress=report)
        except ValidationError as error:
            uploads.update(status=Upload.Status.FAILED, outcome=storable(" ".join(error.messages))[0])
        except PermissionDenied as error:
            uploads.update(status=Upload.Status.FAILED, outcome=str(error))
        else:
            uploads.update(status=Upload.Status.DONE, outcome=done.summary, dataset=done.dataset, content=b"")


@chore(every=PATIENCE)
@transaction.atomic
def tidy() -> None:
    """Queue an import again whose worker died, and drop files that nobody came back for."""
    overdue = Upload.objects.filter(status=Upload.Status.IMPORTING, queued_at__lt=timezone.now() - PATIENCE)
    for pk, attempts in overdue.values_list("pk", "attempts"):
        if not _lock(pk):
            continue
        if attempts + 1 >= MAX_ATTEMPTS:
            outcome = f"The import broke off {MAX_ATTEMPTS} times, and nothing was saved. The server's log may say why."
            overdue.filter(pk=pk).update(status=Upload.Status.FAILED, outcome=outcome)
        elif overdue.filter(pk=pk).update(attempts=F("attempts") + 1, queued_at=timezone.now()):
            async_task(import_in_worker, pk)
    Upload.objects.filter(queued_at__lt=timezone.now() - KEPT).delete()


def _lock(pk: UUID) -> bool:
    return try_lock(f"upload {pk}")


def _actor_of(upload: Upload) -> Actor:
    if upload.author is None:
        return Actor.system(upload.project, upload.author_name)
    if actor := Actor.for_user(upload.author, upload.project):
        return actor
    raise PermissionDenied("Whoever started the import is no longer a member of this project.")
