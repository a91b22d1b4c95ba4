"""Keeping and reading a project's media.

Storing has two halves, so that a pump can `write` on any thread, and `record` in the transaction of its batch.
"""

from collections.abc import Iterable
from dataclasses import dataclass

from django.core.exceptions import ValidationError
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage

from media.content import identify
from media.models import MediaFile
from media.references import Reference

ROOT = "media"


@dataclass(frozen=True)
class Written:
    reference: Reference
    size: int


def path_of(project_id: int, digest: str) -> str:
    return f"{ROOT}/{project_id}/{digest[:2]}/{digest}"


def write(project_id: int, content: bytes) -> Written:
    """Needs no database. Raises ValidationError for bytes that are no media that is taken."""
    reference = identify(content)
    # Also if it is there: the new date keeps the sweep off it until it is recorded.
    default_storage.save(path_of(project_id, reference.digest), ContentFile(content))
    return Written(reference, len(content))


def record(project_id: int, written: Iterable[Written]) -> None:
    """Let the project's references to these files be followed."""
    files = [
        MediaFile(
            project_id=project_id, digest=one.reference.digest, content_type=one.reference.content_type, size=one.size
        )
        for one in sorted(set(written), key=lambda one: one.reference.digest)  # in one order, against deadlocks
    ]
    MediaFile.objects.bulk_create(
        files, 5000, update_conflicts=True, unique_fields=["project", "digest"], update_fields=["stored_at"]
    )


def read(project_id: int, reference: Reference) -> bytes:
    """One query, then the storage. Raises ValidationError unless the project holds the file."""
    held = MediaFile.objects.filter(project=project_id, digest=reference.digest, content_type=reference.content_type)
    missing = ValidationError(f"This project has no {reference.description}.", "not_found")
    if not held.exists():
        raise missing
    try:
        with default_storage.open(path_of(project_id, reference.digest)) as file:
            return bytes(file.read())
    except FileNotFoundError:
        raise missing from None
