"""A revision's units: one for each place in the grid that has no finished cell."""

from collections.abc import Sequence
from typing import NamedTuple

from experiments.grading import CellStatus
from experiments.models import Column, Revision
from experiments.scope import SAMPLING_ORDER
from jobs.actions import add_units


class Place(NamedTuple):
    """A unit's key."""

    column: int
    row: int
    position: int
    repetition: int


def plan(revision: Revision, *, answering: Sequence[Column], only: tuple[int, int] | None = None) -> None:
    """Plan the scoring of every pending cell, and an answer wherever one of `answering` has no cell.

    `only` narrows the answers to one position and repetition.
    """
    experiment = revision.experiment
    rows, row_parameters = experiment.snapshot.rows.values("id")[: experiment.row_count].query.sql_with_params()
    # Early stopping judges by the rows so far, which must be a random sample.
    sampled = f"(SELECT {SAMPLING_ORDER} FROM datasets_row WHERE id = row_id)," if experiment.early_stopping else ""
    # Set operations, not joins: the planner has no statistics yet on a new column's cells, and might loop over them.
    keys = f"""
        WITH cells AS (
            SELECT (%s::int[])[array_position(%s::uuid[], column_id)] AS place, row_id, position, repetition, status
            FROM experiments_cell WHERE column_id = ANY(%s::uuid[]) AND valid_to IS NULL
        ), places (place, row_id, position, repetition) AS (
            SELECT place, row_id, number - 1, repetition
            FROM unnest(ARRAY({rows})) WITH ORDINALITY AS rows (row_id, number),
                generate_series(0, %s - 1) AS repetition, unnest(%s::int[]) AS place
            WHERE %s::int[] IS NULL OR ARRAY[number - 1, repetition]::int[] = %s::int[]
        )
        SELECT ARRAY[place, row_id, position, repetition]::bigint[] FROM (
            (SELECT * FROM places EXCEPT SELECT place, row_id, position, repetition FROM cells)
            UNION ALL SELECT place, row_id, position, repetition FROM cells WHERE status = %s
        ) AS due ORDER BY {sampled} position, repetition, place
    """
    ids = [column.pk for column in revision.columns]
    places = [column.place for column in revision.columns]
    to_answer = [column.place for column in answering]
    spot = only and list(only)
    parameters = [places, ids, ids, *row_parameters, experiment.repetitions, to_answer, spot, spot]
    add_units(revision.job, keys, [*parameters, CellStatus.PENDING.value])
