"""An experiment's results as a file: a line for each cell of the rows that the grid's filters leave."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import Any

from django.core.exceptions import ValidationError

from datasets.exporting import raw_request
from datasets.files.writing import ABSENT, DATASET_FORMATS, FORMATS, Format, write_chats
from datasets.files.zipping import zip_with_media
from datasets.models import Row, Table
from experiments import grid
from experiments.columns import answerer_of
from experiments.grading import VERDICTS
from experiments.labels import label_of
from experiments.models import Column, Revision
from experiments.scope import scope
from providers.chat import Chat

BATCH = 1000
CELL_FIELDS = ("status", "score", "output", "tool_calls", "error", "cost", "latency_ms", "tokens")
RESULT_FIELDS = ("verdict", "score", "reason")
READ = ("position", "repetition", *CELL_FIELDS, "verdicts", "scores", "notes")


def formats_for(revision: Revision) -> dict[str, Format]:
    media = {field["key"] for field in revision.experiment.snapshot.fields if "media" in field}
    if any(column.makes_media or media.intersection(column.reads) for column in revision.columns):
        return {name: form for name, form in DATASET_FORMATS.items() if name != "chat"}
    return DATASET_FORMATS if media else FORMATS


def export(revision: Revision, filters: grid.Filters, form: Format) -> Iterator[bytes]:
    snapshot, found = revision.experiment.snapshot, _cells(revision, filters)
    if form is FORMATS["chat"] and "chat" not in formats_for(revision):
        raise ValidationError({"format": "This run has audio or images, which a chat file cannot hold. Export a zip."})
    if form is FORMATS["chat"]:
        # A file to learn from takes no answer that a scorer failed.
        return write_chats(
            (_conversation(column, snapshot, row.values), answer)
            for _, row, column, cell in found
            if cell and cell.status in ("passed", "unscored") and not row.erased_at
            if (answer := label_of(cell.output, column.final_calls(cell.tool_calls))) is not None
        )
    own = ["row", "position", "expected", "column", "repetition", *CELL_FIELDS]
    own += [f"{scorer.name}: {name}" for scorer in revision.scorers for name in RESULT_FIELDS]
    inputs = [field["name"] + " (dataset)" * (field["name"] in own) for field in snapshot.fields]
    keys = snapshot.keys
    lines = (
        [
            row.scenario,
            position,
            *(row.values.get(key, ABSENT) for key in keys),
            revision.expected(row.values, row.expected),
            column.label,
            *_details(cell, len(own) - 4),
        ]
        for position, row, column, cell in found
    )
    write = partial(form.write, [*own[:2], *inputs, *own[2:]])
    return zip_with_media(write, lines, revision.experiment.project_id) if form.suffix == "zip" else write(lines)


def _conversation(column: Column, table: Table, values: dict[str, Any]) -> dict[str, Any]:
    """The messages and tools behind an answer. Where no one chat made it, the row stands for them."""
    chat = answerer_of(column, table).request(values)
    if not isinstance(chat, Chat):
        return raw_request(table, values)
    return {"messages": chat.messages} | {name: chat.params[name] for name in ["tools"] if name in chat.params}


def _details(cell: Any, count: int) -> list[Any]:
    details: list[Any] = [None, "missing"]
    if cell:
        details = list(cell[1:-3])
        for letter, score, note in zip(cell.verdicts, cell.scores, cell.notes, strict=True):
            details += (VERDICTS[letter], score, note["reason"]) if letter in VERDICTS else (None, None, None)
    return details + [None] * (count - len(details))


def _cells(revision: Revision, filters: grid.Filters) -> Iterator[tuple[int, Any, Column, Any]]:
    """Rows and cells come as named tuples: making models of them would take longer than all the rest."""
    experiment = revision.experiment
    columns = [filters.column] if filters.column else revision.columns
    positions, row_ids = grid.positions(revision, filters), scope(experiment.snapshot, experiment.row_count).rows
    rows = Row.objects.values_list("id", "scenario", "values", "expected", "erased_at", named=True)
    for start in range(0, len(positions), BATCH):
        batch = positions[start : start + BATCH].tolist()
        ids = row_ids[batch].tolist()
        by_id = {row.id: row for row in rows.filter(id__any=ids)}
        cells = defaultdict(list)
        for column in columns:
            found = revision.cells(column).filter(position__any=batch).order_by("position", "repetition")
            for cell in found.values_list(*READ, named=True):
                cells[cell.position, column.pk].append(cell)
        for position, row in zip(batch, map(by_id.__getitem__, ids), strict=True):
            for column in columns:
                for one in cells.get((position, column.pk), [None]):
                    yield position, row, column, one
