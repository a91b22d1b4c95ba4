"""Columns live in the dataset's `fields`, so none of these rewrites a row."""

from django.core.exceptions import ValidationError

from accounts.actor import Actor
from datasets import limits
from datasets.actions.working import editing
from datasets.models import Dataset, Field
from datasets.models.dataset import ColumnRole
from history.audit import record
from history.storable import storable
from media.references import Kind


def add_column(
    dataset: Dataset, name: str, role: ColumnRole = "input", media: Kind | None = None, *, actor: Actor
) -> None:
    with editing(dataset, actor):
        field = append_column(dataset, name, role)
        if media:
            field["media"] = media
        record(actor, "dataset.column_added", dataset, column=field["name"], role=role)


def change_column(dataset: Dataset, column: str, name: str, role: ColumnRole, *, actor: Actor) -> None:
    with editing(dataset, actor):
        field = dataset.field(column)
        if (name, role) != (column, field["role"]):
            before = {"name": column, "role": field["role"]}
            field["name"] = name if name == column else _free_name(dataset, name, "name")
            field["role"] = role
            dataset.changed = True
            record(
                actor,
                "dataset.column_changed",
                dataset,
                column=column,
                before=before,
                after={"name": field["name"], "role": role},
            )


def set_media(dataset: Dataset, column: str, media: Kind | None, *, actor: Actor) -> None:
    """Say that a column is for audio, for images or for neither, which decides what forms offer for it."""
    with editing(dataset, actor):
        field = dataset.field(column)
        if (before := field.pop("media", None)) != media:
            dataset.changed = True
            sides = {"before": {"media": before}, "after": {"media": media}}
            record(actor, "dataset.column_changed", dataset, column=column, **sides)
        if media:
            field["media"] = media


def remove_column(dataset: Dataset, column: str, *, actor: Actor) -> None:
    with editing(dataset, actor):
        dataset.fields.remove(dataset.field(column))
        if not dataset.fields:
            raise ValidationError({"column": "A dataset needs at least one column."})
        dataset.changed = True
        record(actor, "dataset.column_removed", dataset, column=column)


def append_column(dataset: Dataset, name: str, role: ColumnRole, blame: str = "name") -> Field:
    """Call it while `editing`."""
    if len(dataset.fields) >= limits.COLUMNS:
        raise ValidationError({blame: f"A dataset may have {limits.COLUMNS} columns."})
    field = dataset.new_field(_free_name(dataset, name, blame), role)
    dataset.fields = [*dataset.fields, field]
    dataset.changed = True
    return field


def _free_name(dataset: Dataset, name: str, blame: str) -> str:
    name = storable(name.strip())[0]
    if not 0 < len(name) <= limits.NAME_LENGTH:
        raise ValidationError({blame: f"A column's name needs 1 to {limits.NAME_LENGTH} characters."})
    if any(field["name"] == name for field in dataset.fields):
        raise ValidationError({blame: f"There is already a column “{name}”."})
    return name
