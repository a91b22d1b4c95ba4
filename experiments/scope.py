"""The rows that an experiment covers. A row's position is its index among them."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from django.db import connection
from django.db.models import TextField
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

from datasets.models import Snapshot
from experiments.models import Revision


class Scope(NamedTuple):
    rows: NDArray[np.int64]
    scenarios: NDArray[np.int64]


@lru_cache(maxsize=16)  # a snapshot never changes
def scope(snapshot: Snapshot, count: int) -> Scope:
    query, parameters = snapshot.rows.values_list("id", "scenario")[:count].query.sql_with_params()
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT array_agg(id), array_agg(scenario) FROM ({query}) AS rows (id, scenario)", parameters)
        return Scope(*(np.array(ids or [], dtype=np.int64) for ids in cursor.fetchone()))


def metadata_names(revision: Revision) -> list[str]:
    """What a run's ingested outputs carry beside them."""
    if not revision.experiment.external:
        return []
    names = RawSQL("json_object_keys(extras -> 'metadata')", [], TextField())
    return list(revision.cells().values_list(names, flat=True).distinct())
