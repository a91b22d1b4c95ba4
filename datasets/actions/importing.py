from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from django.db import transaction

from accounts.actor import Actor
from accounts.models import name_or_id
from accounts.roles import Role
from datasets.actions.datasets import create_dataset, hold_name, set_name
from datasets.actions.versions import cut, keep_edits
from datasets.actions.working import editing, end, explicit, write
from datasets.examples import Options, examples_in
from datasets.files.reading import read
from datasets.files.sheet import Sheet
from datasets.models import Dataset
from datasets.plan import Plan
from history.audit import record
from history.storable import storable
from media.actions import keep
from media.store import held_by

Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class Imported:
    dataset: Dataset
    counts: dict[str, int]
    notes: list[str]
    summary: str


def import_path(path: Path, name: str, options: Options | None = None, *, actor: Actor) -> Dataset:
    return import_file(path.read_bytes(), path.name, name, options or Options(), actor=actor).dataset


def import_file(
    content: bytes, filename: str, name: str, options: Options, *, actor: Actor, progress: Progress = max
) -> Imported:
    """Import all of a file or none of it, into the dataset of that name, which is made if missing."""
    actor.require(Role.EDITOR)
    filename, name = storable([filename, name.strip()])[0]
    sheet = Sheet()
    read(content, filename, options, sheet)
    with transaction.atomic():
        hold_name(actor.project, name)
        dataset = _named(name, actor) or create_dataset(name, [], actor=actor)
        with editing(dataset, actor):
            plan = _plan(dataset, sheet, options)
            summary = f"Nothing changed: “{dataset}” already has these rows."
            if not plan.does_nothing:
                _carry_out(plan, actor, progress)
                record(actor, "dataset.imported", dataset, file=filename, mode=options.mode, **plan.counts)
                counts = ", ".join(f"{count:,} {what}" for what, count in plan.counts.items() if count)
                cut(dataset, actor, f"Imported {filename}"[:120], f"Rows: {counts}.")
                summary = f"Imported {filename} as version {dataset.version}. Rows: {counts}."
            keep(sheet.media, actor=actor)
            dataset.expected_name = plan.examples.expected or dataset.expected_name
            dataset.key_field = plan.keys.get(plan.examples.key, "")
    return Imported(dataset, plan.counts, sheet.notes, summary)


def preview(sheet: Sheet, name: str, options: Options, *, actor: Actor) -> Plan:
    """What `import_file` would do with a file that has been read."""
    actor.require(Role.EDITOR)
    dataset = _named(name, actor)
    if dataset is None:
        set_name(dataset := Dataset(project=actor.project), name)
    return _plan(dataset, sheet, options)


def _named(name: str, actor: Actor) -> Dataset | None:
    return actor.project.dataset_set.filter(name_or_id(name)).first()


def _plan(dataset: Dataset, sheet: Sheet, options: Options) -> Plan:
    named = [options.expected or dataset.expected_name, options.key or "", *(options.metadata or [])]
    sheet.respell([*named, *(field["name"] for field in dataset.fields)])
    if options.key is None and dataset.key_name not in ("", *sheet.columns):
        sheet.notes.append(f"The file has no column “{dataset.key_name}”, so the dataset will no longer have a key.")
    if sheet.references and (foreign := set(sheet.references) - held_by(dataset.project_id)):
        sheet.notes.append(
            f"This project lacks {len(foreign):,} of the audio files and images that the cells refer to. "
            "To bring them along, export the dataset as a zip."
        )
    return Plan(dataset, examples_in(sheet, options, dataset.expected_name, dataset.key_name), options)


def _carry_out(plan: Plan, actor: Actor, progress: Progress) -> None:
    dataset = plan.dataset
    planned, dataset.fields = dataset.fields, plan.before.fields
    keep_edits(dataset, actor, "Before an import")
    dataset.fields = planned
    end(dataset, plan.removed)
    total = len(plan.added) + len(plan.rewritten)
    write(dataset, plan.rows(explicit(actor)), lambda written: progress(written, total))
