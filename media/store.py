"""Keeping and reading a project's media.

Storing has two halves, so that a pump can `write` on any thread, and `record` in the transaction of its batch.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.utils import timezone

from media.content import identify
from media.models import MediaFile
from media.references import Reference

GRACE = timedelta(days=1)  # for whoever stored a file to put its reference somewhere
THUMBNAIL = ".thumbnail"


@dataclass(frozen=True)
class Written:
    reference: Reference
    size: int


def failures() -> tuple[type[Exception], ...]:
    """What a bucket raises when it cannot be reached, or refuses. A folder raises OSError, as anything may."""
    return getattr(default_storage, "failures", ())


def path_of(project_id: int, digest: str) -> str:
    return f"media/{project_id}/{digest[:2]}/{digest}"


def thumbnail_path_of(project_id: int, digest: str) -> str:
    return path_of(project_id, digest) + THUMBNAIL


def paths_in(project_id: int) -> Iterator[str]:
    """Of all that the storage has for the project, recorded or not."""
    with suppress(FileNotFoundError):
        for folder in default_storage.listdir(root := f"media/{project_id}")[0]:
            yield from (f"{root}/{folder}/{name}" for name in default_storage.listdir(f"{root}/{folder}")[1])


def write(project_id: int, content: bytes) -> Written:
    """Needs no database. Raises ValidationError for bytes that are no media that is taken."""
    reference = identify(content)
    put(project_id, reference, content)
    return Written(reference, len(content))


def put(project_id: int, reference: Reference, content: bytes) -> None:
    """Also if the file is there: asking costs as much, and so an upload mends a storage that lost it."""
    default_storage.save(path_of(project_id, reference.digest), ContentFile(content))


def record(project_id: int, written: Iterable[Written]) -> None:
    """Let the project's references to these files be followed."""
    check_at = timezone.now() + GRACE
    files = [
        MediaFile(
            project_id=project_id,
            digest=one.reference.digest,
            content_type=one.reference.content_type,
            size=one.size,
            check_at=check_at,
        )
        for one in sorted(set(written), key=lambda one: one.reference.digest)  # in one order, against deadlocks
    ]
    MediaFile.objects.bulk_create(
        files, 5000, update_conflicts=True, unique_fields=["project", "digest"], update_fields=["check_at"]
    )


def read(project_id: int, reference: Reference) -> bytes:
    """One query, then the storage. Raises ValidationError unless the project holds the file."""
    held = MediaFile.objects.filter(project=project_id, digest=reference.digest, content_type=reference.content_type)
    if not held.exists():
        raise ValidationError(f"This project has no {reference.description}.", "not_found")
    return fetch(project_id, reference)


def held_by(project_id: int) -> set[Reference]:
    return {
        Reference(*one) for one in MediaFile.objects.filter(project=project_id).values_list("content_type", "digest")
    }


def fetch(project_id: int, reference: Reference) -> bytes:
    """`read`, for a caller that knows that the project holds the file."""
    try:
        with default_storage.open(path_of(project_id, reference.digest)) as file:
            return bytes(file.read())
    except FileNotFoundError:
        raise ValidationError(f"The storage has lost {reference.description}. Upload it again.", "not_found") from None
