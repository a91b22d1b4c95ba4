"""Taking files in, and letting go of those that nothing refers to."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import timedelta
from typing import IO

from django.core.exceptions import ValidationError
from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts.actor import Actor
from accounts.models import Project
from accounts.roles import Role
from history.audit import record
from jobs.chores import chore
from media import store, uses
from media.content import MAX_BYTES, identify
from media.models import MediaFile
from media.store import Written

WRITERS = 4
SWEPT_AT_ONCE = 1000
LOOK_AGAIN = timedelta(days=7)

Files = Mapping[Written, Callable[[], bytes]]  # each with the way to read it, so that only a few are in memory


@transaction.atomic
def upload(file: IO[bytes], kind: str = "", *, actor: Actor) -> MediaFile:
    """With a `kind`, a file of the other kind is refused."""
    actor.require(Role.EDITOR)
    content = file.read(MAX_BYTES + 1)
    try:
        reference = identify(content)
    except ValidationError as error:
        raise ValidationError({"file": error}) from None
    if kind not in ("", reference.kind):
        raise ValidationError({"file": f"This is an {reference.kind} file, and an {kind} file is needed."})
    keep({Written(reference, len(content)): lambda: content}, actor=actor)
    held = MediaFile.objects.get(project=actor.project, digest=reference.digest)
    record(actor, "media.uploaded", held)
    return held


@transaction.atomic
def keep(files: Files, *, actor: Actor) -> None:
    """Store files that have been identified. The records come first: their locks hold off a removal."""
    actor.require(Role.EDITOR)
    store.record(actor.project.pk, files)
    with ThreadPoolExecutor(WRITERS) as writers:
        list(writers.map(lambda one: store.put(actor.project.pk, one.reference, files[one]()), files))


def release(project_id: int, digests: set[str]) -> None:
    """Inside a transaction that has ended uses of these files, remove at once those that have no other."""
    _remove_unused(project_id, MediaFile.objects.filter(project=project_id, digest__in=digests))


@chore(every=timedelta(hours=6), only_if="EXISTS (SELECT FROM media_mediafile WHERE check_at < now())")
@transaction.atomic
def sweep() -> bool:
    """One project at a time, as finding what is in use may read all its rows and cells."""
    due = MediaFile.objects.filter(check_at__lt=timezone.now())
    project_id = due.values_list("project", flat=True).first()
    if project_id is None:
        return False
    due = due.filter(project=project_id)
    if _remove_unused(project_id, due, SWEPT_AT_ONCE) < SWEPT_AT_ONCE:
        due.update(check_at=timezone.now() + LOOK_AGAIN)
    return True


@chore(every=LOOK_AGAIN)
def sweep_strays() -> None:
    """Bytes that a crash or a rollback left without a record.

    Those older than their project are spared: the storage has been given another database, and they are the first's.
    """
    for project_id, created_at in Project.objects.values_list("pk", "created_at"):
        held = {reference.digest for reference in store.held_by(project_id)}
        for path in store.paths_in(project_id):
            if path.rpartition("/")[2].removesuffix(store.THUMBNAIL) not in held:
                with suppress(FileNotFoundError):
                    if created_at < default_storage.get_modified_time(path) < timezone.now() - store.GRACE:
                        default_storage.delete(path)


def _remove_unused(project_id: int, files: QuerySet[MediaFile], at_most: int | None = None) -> int:
    """The lock comes first, so that an import which brings one of them again is either seen or kept waiting."""
    locked = list(files.select_for_update().order_by("digest").values_list("digest", flat=True))
    unused = list(uses.unused(project_id, locked))[:at_most]
    files.filter(digest__in=unused).delete()
    for digest in unused:
        default_storage.delete(store.thumbnail_path_of(project_id, digest))
        default_storage.delete(store.path_of(project_id, digest))
    return len(unused)
