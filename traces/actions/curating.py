"""Turning traffic and experiments' cells into rows of a dataset."""

from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.models import name_or_id
from datasets import ranks
from datasets.actions.columns import append_column
from datasets.actions.datasets import create_dataset
from datasets.actions.working import editing, explicit, write
from datasets.models import Dataset, Row
from history.audit import record
from prompts.templating import as_text
from traces.candidates import Candidate, fitted
from traces.models import Source


class Curated(NamedTuple):
    dataset: Dataset
    rows: list[int]
    already_there: int
    without_input: int


@transaction.atomic
def add_to_dataset(name: str, candidates: list[Candidate], *, output_is_expected: bool, actor: Actor) -> Curated:
    """A dataset that does not exist yet is made. What it has already taken is not added again."""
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
        last = dataset.rows.values_list("rank", flat=True).last() or 0
        rows = []
        for candidate, rank in zip(new, ranks.after(last, len(new)), strict=True):
            expected = candidate.output if output_is_expected else candidate.expected
            origin = None if expected is None else explicit(actor)
            rows.append(Row(rank=rank, values=_values(dataset, columns, candidate), expected=expected, origin=origin))
        _check_keys(dataset, rows)
        write(dataset, rows)
        Source.objects.bulk_create(
            Source(dataset=dataset, scenario=row.scenario, label=candidate.label, path=candidate.path)
            for row, candidate in zip(rows, new, strict=True)
        )
        if rows:
            record(actor, "dataset.rows_curated", dataset, rows=len(rows), output_is_expected=output_is_expected)
    return Curated(dataset, [row.scenario for row in rows], len(usable) - len(new), len(candidates) - len(usable))


def _values(dataset: Dataset, columns: list[str], candidate: Candidate) -> dict[str, Any]:
    """By key. What the dataset has no column for gets one, as metadata, so that what models are sent stays as it is."""
    inputs = fitted(candidate, dataset, columns)
    keys = {field["name"]: field["key"] for field in dataset.fields}
    values = {}
    for name, value in (inputs | {n: v for n, v in candidate.metadata.items() if n not in inputs}).items():
        if name not in keys:
            is_input = name in inputs and not columns
            keys[name] = append_column(dataset, name, "input" if is_input else "metadata", "dataset")["key"]
        values[keys[name]] = value
    if dataset.key_field:
        values.setdefault(dataset.key_field, candidate.path)
    return values


def _check_keys(dataset: Dataset, rows: list[Row]) -> None:
    if not dataset.key_field:
        return
    seen = {as_text(key) for key in dataset.rows.values_list(f"values__{dataset.key_field}", flat=True)}
    for row in rows:
        if (key := as_text(row.values[dataset.key_field])) in seen:
            raise ValidationError({"dataset": f"“{dataset}” already has a row whose key is “{key[:60]}”."})
        seen.add(key)
