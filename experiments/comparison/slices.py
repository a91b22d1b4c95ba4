"""A difference, broken down by the rows' tags or by a column's values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection
from django.db.models import QuerySet, TextField
from django.db.models.expressions import RawSQL

from datasets.models import Snapshot
from evals.statistics import Difference, corrected
from experiments.comparison.pairing import difference_of
from experiments.comparison.scenarios import Array
from experiments.models import Comparison

TAGS = "tags"
MAX_SLICES = 30
VALUE_LENGTH = 100


@dataclass(frozen=True)
class Slice:
    value: str
    baseline: float
    candidate: float
    difference: Difference


def ways_to_slice(snapshot: Snapshot) -> dict[str, str]:
    """What `by` may be, each with its label. Metadata comes first, since that is what sorts rows into kinds."""
    fields = sorted(snapshot.fields, key=lambda field: field["role"] == "input")
    return {TAGS: "Tags"} | {f"column:{field['name']}": field["name"] for field in fields if "media" not in field}


def slices(comparison: Comparison, by: str) -> list[Slice]:
    """The commonest values, worst first. Among many slices one will look bad by luck, so each p is corrected."""
    whole: Difference | None = comparison.summary.difference
    if whole is None:
        return []
    query, parameters = _labels(comparison, by).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            SELECT label, string_agg(int8send(scenario), '') FROM ({query}) AS labels (scenario, label)
            GROUP BY label HAVING count(*) > 1 ORDER BY count(*) DESC, label LIMIT {MAX_SLICES}
            """,
            parameters,
        )
        groups = cursor.fetchall()
    paired = comparison.lines[~np.isnan(comparison.lines["before"])]
    parts = {value: paired[np.isin(paired["scenario"], np.frombuffer(ids, ">i8"))] for value, ids in groups}
    tested = {
        value: difference
        for value, lines in parts.items()
        if (difference := difference_of(lines, anytime_valid=whole.anytime_valid))
    }
    found = [
        Slice(value, float(parts[value]["before"].mean()), float(parts[value]["after"].mean()), difference)
        for value, difference in zip(tested, corrected(list(tested.values())), strict=True)
    ]
    return sorted(found, key=lambda one: one.difference.delta)


def in_slice(comparison: Comparison, by: str, value: str) -> Array:
    """Which of the comparison's lines have that value."""
    query, parameters = _labels(comparison, by).query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(
            f"SELECT string_agg(int8send(scenario), '') FROM ({query}) AS labels (scenario, label) WHERE label = %s",
            [*parameters, value],
        )
        return np.isin(comparison.lines["scenario"], np.frombuffer(cursor.fetchone()[0] or b"", ">i8"))


def finding(found: list[Slice]) -> str:
    """Such as "Clearly worse only on refunds"."""
    said = []
    for way, sign in (("worse", -1), ("better", 1)):
        names = [one.value or "(empty)" for one in found if one.difference.certain and one.difference.delta * sign > 0]
        if len(names) == len(found) > 1:
            said.append(f"{way} in every slice")
        elif names:
            more = f" and {len(names) - 3} more" if len(names) > 3 else ""
            said.append(f"{way} {'only ' * (len(found) > 1)}on {', '.join(names[:3])}{more}")
    return f"Clearly {', and '.join(said)}." if said else "No slice differs by more than noise could explain."


def _labels(comparison: Comparison, by: str) -> QuerySet[Any, Any]:
    """A scenario and a label, for each label of each row of the candidate's snapshot."""
    snapshot = comparison.revision.experiment.snapshot
    if by == TAGS:
        rows, label = snapshot.rows.exclude(tags=[]), RawSQL("unnest(tags)", [], TextField())
    else:
        key = next(field["key"] for field in snapshot.fields if f"column:{field['name']}" == by)
        rows, label = (
            snapshot.rows,
            RawSQL(f"""coalesce(left("values" ->> %s, {VALUE_LENGTH}), '')""", [key], TextField()),
        )
    return rows.order_by().values_list("scenario", label)
