from collections.abc import Iterator

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from datasets.actions.working import editing, end, write
from datasets.models import Dataset, Row, Snapshot
from history.audit import authorship, record
from history.storable import storable


def latest_snapshot(dataset: Dataset, *, actor: Actor) -> Snapshot:
    """The newest snapshot, which is cut now if the dataset has changed since the last."""
    with editing(dataset, actor, Role.VIEWER, archived_too=True):
        if dataset.changed or not dataset.version:
            actor.require(Role.EDITOR)
            return cut(dataset, actor)
        return dataset.snapshot(dataset.version)


def cut_version(dataset: Dataset, name: str = "", note: str = "", *, actor: Actor) -> Snapshot:
    with editing(dataset, actor):
        if dataset.version and not dataset.changed:
            raise ValidationError(f"Nothing has changed since version {dataset.version}.")
        return cut(dataset, actor, name, note)


@transaction.atomic
def describe_version(snapshot: Snapshot, name: str, note: str, *, actor: Actor) -> None:
    """Only the words about a version can change, never what is in it."""
    actor.require(Role.EDITOR, snapshot.dataset.project_id)
    before = {"name": snapshot.name, "note": snapshot.note}
    _describe(snapshot, name, note)
    snapshot.save(update_fields=["name", "note"])
    after = {"name": snapshot.name, "note": snapshot.note}
    record(actor, "dataset.version_described", snapshot.dataset, version=snapshot.number, before=before, after=after)


def restore_version(snapshot: Snapshot, *, actor: Actor) -> Snapshot:
    """Cut a new version that reads as an old one did, but for erased rows. Nothing in between is lost."""
    dataset = snapshot.dataset
    with editing(dataset, actor):
        keep_edits(dataset, actor, f"Before restoring v{snapshot.number}")
        end(dataset, list(dataset.rows.filter(valid_from__gt=snapshot.number).values_list("pk", flat=True)))
        write(dataset, _revived(snapshot))
        dataset.fields = snapshot.fields
        record(actor, "dataset.restored", dataset, version=snapshot.number)
        return cut(dataset, actor, f"Restored v{snapshot.number}")


def keep_edits(dataset: Dataset, actor: Actor, name: str) -> None:
    """Give unsaved edits a version, before something overwrites them. Call it while `editing`."""
    if dataset.changed:
        cut(dataset, actor, name)


def cut(dataset: Dataset, actor: Actor, name: str = "", note: str = "") -> Snapshot:
    """Call it while `editing`."""
    snapshot = Snapshot(
        dataset=dataset, number=dataset.head, fields=dataset.fields, row_count=dataset.row_count, **authorship(actor)
    )
    _describe(snapshot, name, note)
    before = dataset.snapshots.first()
    snapshot.save()
    dataset.head += 1
    dataset.changed = False
    # The log can never be erased, so it names the two versions, and they hold the rows as they were and are.
    record(actor, "dataset.version_cut", dataset, before=_outline(before), after=_outline(snapshot))
    return snapshot


def _outline(snapshot: Snapshot | None) -> dict[str, int]:
    return {"version": snapshot.number, "rows": snapshot.row_count} if snapshot else {}


def _describe(snapshot: Snapshot, name: str, note: str) -> None:
    snapshot.name, snapshot.note = storable([name.strip(), note.strip()])[0]
    snapshot.clean_fields(exclude=["dataset", "author"])


def _revived(snapshot: Snapshot) -> Iterator[Row]:
    for row in snapshot.rows.filter(valid_to__isnull=False, erased_at=None).iterator():
        row.pk = None
        yield row
