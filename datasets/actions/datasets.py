from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.actor import Actor
from accounts.models import Project
from accounts.roles import Role
from datasets.actions.columns import append_column
from datasets.actions.working import editing
from datasets.models import Dataset
from history.audit import record
from history.locks import lock
from history.storable import storable

RESERVED = ("import", "uploads", ".", "..")  # no address could reach a dataset with one of these names


@transaction.atomic
def create_dataset(name: str, columns: list[str], *, actor: Actor) -> Dataset:
    actor.require(Role.EDITOR)
    dataset = Dataset(project=actor.project)
    set_name(dataset, name)
    for column in columns:
        append_column(dataset, column, "input", blame="columns")
    dataset.save()
    record(actor, "dataset.created", dataset)
    return dataset


def rename_dataset(dataset: Dataset, name: str, *, actor: Actor) -> None:
    with editing(dataset, actor, archived_too=True):
        old = dataset.name
        set_name(dataset, name)
        if dataset.name != old:
            record(actor, "dataset.renamed", dataset, before={"name": old}, after={"name": dataset.name})


def archive_dataset(dataset: Dataset, archived: bool, *, actor: Actor) -> None:
    """An archived dataset is out of the lists and cannot be edited. Its versions and experiments stay."""
    with editing(dataset, actor, archived_too=True):
        if archived != bool(dataset.archived_at):
            dataset.archived_at = timezone.now() if archived else None
            record(actor, "dataset.archived" if archived else "dataset.unarchived", dataset)


def set_name(dataset: Dataset, name: str) -> None:
    name = storable(name.strip())[0]
    Dataset(name=name).clean_fields(exclude=["project"])
    if name in RESERVED:
        raise ValidationError({"name": f"A dataset cannot be called “{name}”."})
    hold_name(dataset.project, name)
    if Dataset.objects.filter(project=dataset.project, name=name).exclude(pk=dataset.pk).exists():
        raise ValidationError({"name": f"This project already has a dataset “{name}”."})
    dataset.name = name


def hold_name(project: Project, name: str) -> None:
    """Until the transaction ends, make anyone else who wants this name wait, and then find it taken."""
    lock(f"dataset {project.pk} {name}")
