"""The rows that an experiment covers. A row's position is its index among them."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db import connection
from django.db.models import BooleanField, TextField
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

from datasets.models import Snapshot
from experiments.models import Column, Revision
from experiments.preview import lacks_value


class Scope(NamedTuple):
    rows: NDArray[np.int64]
    scenarios: NDArray[np.int64]


@lru_cache(maxsize=16)  # a snapshot never changes
def scope(snapshot: Snapshot, count: int) -> Scope:
    query, parameters = snapshot.rows.values_list("id", "scenario")[:count].query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT array_agg(id), array_agg(scenario) FROM ({query}) AS rows (id, scenario)", parameters)
        return Scope(*(np.array(ids or [], dtype=np.int64) for ids in cursor.fetchone()))


def require_values(columns: Sequence[Column], snapshot: Snapshot, count: int) -> None:
    """Refuse, before any call, a run in which some row lacks a value that a column sends."""
    if not (keys := list({key for column in columns for key in column.asks})):
        return
    lacking = RawSQL('NOT ARRAY(SELECT json_object_keys("values")) @> %s::text[]', [keys], BooleanField())
    row = snapshot.rows.filter(lacking).first()
    if row and (position := snapshot.rows.filter(rank__lt=row.rank).count()) < count:
        column, key = next((column, key) for column in columns for key in column.asks if key not in row.values)
        raise lacks_value(column, snapshot, key, position)


def metadata_names(revision: Revision) -> list[str]:
    """What a run's ingested outputs carry beside them."""
    if not revision.experiment.external:
        return []
    names = RawSQL("json_object_keys(extras -> 'metadata')", [], TextField())
    return list(revision.cells().values_list(names, flat=True).distinct())
