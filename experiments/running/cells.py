"""Writing cells in bulk. A finished cell never changes: a later revision ends it, and appends another."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet

from experiments.grading import NOT_YET, CellStatus
from experiments.models import Cell, Column, Revision
from experiments.tally import MEASURES, Tally
from history.fields import json_text

BATCH = 250  # a statement holds several copies of its cells, whose outputs may be long


@dataclass
class Draft:
    """A cell on its way to the database: the model's own fields, at a fraction of a model instance's cost."""

    column_id: UUID
    row_id: int
    scenario: int
    position: int
    repetition: int
    status: str = CellStatus.PENDING
    overruled: str = ""
    score: float | None = None
    verdicts: str = ""
    scores: list[float | None] = field(default_factory=list)
    notes: list[dict[str, Any]] = field(default_factory=list)
    scoring_cost: float | None = 0.0
    cost: float | None = None
    latency_ms: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    tokens: int | None = None
    repaired: bool = False
    error: str = ""
    output: str = ""
    tool_calls: list[dict[str, Any]] | None = None
    extras: dict[str, Any] = field(default_factory=dict)

    def await_scores(self, scorers: int) -> None:
        if self.status == CellStatus.ERRORED:  # it has no answer to score
            return
        self.status, self.score = CellStatus.PENDING, None
        self.verdicts, self.scores, self.notes = NOT_YET * scorers, [None] * scorers, [{}] * scorers


FIELDS = [one.name for one in fields(Draft)]
SCORING = ["status", "score", "verdicts", "scores", "notes", "scoring_cost"]
UPSERT = f"""
    INSERT INTO experiments_cell AS cell (valid_from, {", ".join(FIELDS)})
    SELECT %s, {", ".join(FIELDS)} FROM json_populate_recordset(NULL::experiments_cell, %s)
    ON CONFLICT (column_id, position, repetition) WHERE valid_to IS NULL
    DO UPDATE SET {", ".join(f"{name} = excluded.{name}" for name in SCORING)} WHERE cell.status = 'pending'
"""


def write(revision: Revision, drafts: Sequence[Draft]) -> None:
    """Insert the cells, or complete the pending ones in their places, and count them in `revision.tallies`."""
    ids = {column.pk: str(column.pk) for column in revision.columns}
    with connection.cursor() as cursor:
        for start in range(0, len(drafts), BATCH):
            batch = [vars(draft) | {"column_id": ids[draft.column_id]} for draft in drafts[start : start + BATCH]]
            cursor.execute(UPSERT, [revision.number, json_text(batch)])
            assert cursor.rowcount == len(batch), "A finished cell was about to be written twice."
    tallies = {column.pk: revision.tally(column) for column in revision.columns}
    for draft in drafts:
        tallies[draft.column_id].add(draft, draft.notes)
    revision.tallies = {ids[column]: tally.dump() for column, tally in tallies.items()}


def retire(revision: Revision, cells: QuerySet[Cell]) -> None:
    """Leave the cells to the earlier revisions, and their places empty in this one."""
    cells.update(valid_to=revision.number)


def reopen(revision: Revision, cells: QuerySet[Cell], kept: Sequence[int | None], *, retry: bool = False) -> None:
    """Carry the cells' answers into this revision, to be scored again.

    `kept` gives, for each of the revision's scorers, the place of the old result that still stands, or None.
    With `retry`, a result that was an error does not stand.
    """
    letters = " || ".join(f"'{NOT_YET}'" if old is None else f"substr(verdicts, {old + 1}, 1)" for old in kept) or "''"
    notes = ", ".join("'{}'::json" if old is None else f"notes -> {old}" for old in kept)
    changes = {
        "status": "'pending'",
        "score": "NULL",
        "verdicts": f"replace({letters}, 'E', '{NOT_YET}')" if retry else letters,
        "scores": f"ARRAY[{', '.join('NULL' if old is None else f'scores[{old + 1}]' for old in kept)}]::float8[]",
        "notes": f"json_build_array({notes})",
    }
    chosen, parameters = cells.exclude(status=CellStatus.ERRORED).values("pk").query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            WITH old AS (UPDATE experiments_cell SET valid_to = %s WHERE id = ANY(ARRAY({chosen})) RETURNING *)
            INSERT INTO experiments_cell (valid_from, {", ".join(FIELDS)})
            SELECT valid_to, {", ".join(changes.get(name, name) for name in FIELDS)} FROM old
            """,
            [revision.number, *parameters],
        )


def recount(revision: Revision, column: Column) -> None:
    tally = Tally.load(None, revision.experiment.cells_per_column, len(revision.scorers))
    finished = revision.cells(column).exclude(status=CellStatus.PENDING)
    rated = any(scorer.rate_name for scorer in revision.scorers)
    wanted = ["status", "error", "verdicts", "scores", *MEASURES, *["notes"] * rated]
    for cell in finished.values_list(*wanted, named=True).iterator():
        tally.add(cell, getattr(cell, "notes", ()))
    revision.tallies[str(column.pk)] = tally.dump()
