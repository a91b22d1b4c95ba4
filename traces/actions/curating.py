"""Turning traffic and experiments' cells into rows of a dataset."""

from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.models import name_or_id
from datasets.actions.columns import append_column
from datasets.actions.datasets import create_dataset
from datasets.actions.rows import Change, add_rows
from datasets.actions.working import editing
from datasets.models import Dataset
from traces.candidates import Candidate, fitted
from traces.models import Source


class Curated(NamedTuple):
    dataset: Dataset
    rows: list[int]
    already_there: int
    without_input: int


@transaction.atomic
def add_to_dataset(
    name: str, candidates: list[Candidate], *, output_is_expected: bool = False, expected: str = "", actor: Actor
) -> Curated:
    """A dataset that does not exist yet is made. What it has already taken is not added again."""
    if expected and output_is_expected:
        raise ValidationError({"expected": "Give an Expected, or use the output as Expected, but not both."})
    usable = [candidate for candidate in candidates if candidate.inputs]
    if not usable:
        raise ValidationError("There is nothing to add: a row needs an input, and none was recorded.")
    dataset = Dataset.objects.filter(name_or_id(name), project=actor.project).first()
    dataset = dataset or create_dataset(name, [], actor=actor)
    with editing(dataset, actor):
        sources = Source.objects.filter(dataset=dataset, path__in=[candidate.path for candidate in usable])
        sources.exclude(scenario__in=dataset.rows.values("scenario")).delete()  # their rows were removed
        taken = set(sources.values_list("path", flat=True))
        new = [candidate for candidate in usable if candidate.path not in taken]
        # The first rows of a dataset decide its columns. After that, they must be filled.
        columns = [f["name"] for f in dataset.fields if f["role"] == "input" and f["key"] != dataset.key_field]
        changes = [
            Change(_cells(dataset, columns, each), each.output if output_is_expected else expected or each.expected)
            for each in new
        ]
    rows = add_rows(dataset, changes, actor=actor) if changes else []
    Source.objects.bulk_create(
        Source(dataset=dataset, scenario=row.scenario, label=candidate.label, path=candidate.path)
        for row, candidate in zip(rows, new, strict=True)
    )
    return Curated(dataset, [row.scenario for row in rows], len(usable) - len(new), len(candidates) - len(usable))


def _cells(dataset: Dataset, columns: list[str], candidate: Candidate) -> dict[str, Any]:
    """What the dataset has no column for gets one, as metadata, so that what models are sent stays as it is."""
    inputs = fitted(candidate, dataset, columns)
    cells = inputs | {name: value for name, value in candidate.metadata.items() if name not in inputs}
    known = {field["name"] for field in dataset.fields}
    for name in cells:
        if name not in known:
            append_column(dataset, name, "input" if name in inputs and not columns else "metadata", "dataset")
    return {dataset.key_name: candidate.path} | cells if dataset.key_name else cells
