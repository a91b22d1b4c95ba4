"""The rows that an experiment covers. A row's position is its index among them."""

from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.db.models import TextField
from django.db.models.expressions import RawSQL
from numpy.typing import NDArray

from datasets.models import Snapshot
from experiments.comparison.pairing import ROW
from experiments.models import Revision
from history.packing import packed

# Random as far as a row's content goes, yet the same for every run, so two runs that stop early share their rows.
SAMPLING_ORDER = "hashint8(scenario)"


class Scope(NamedTuple):
    rows: NDArray[np.int64]
    scenarios: NDArray[np.int64]
    records: NDArray[Any]  # of ROW


@lru_cache(maxsize=8)  # a snapshot never changes
def scope(snapshot: Snapshot, count: int) -> Scope:
    rows = snapshot.rows.values("scenario", "id")[:count]
    records = packed(f"int8send(scenario) || int8send(id) || int4send({SAMPLING_ORDER})", rows, ROW)
    return Scope(records["id"].astype(np.int64), records["scenario"].astype(np.int64), records)


def metadata_names(revision: Revision) -> list[str]:
    """What a run's ingested outputs carry beside them."""
    if not revision.experiment.external:
        return []
    names = RawSQL("json_object_keys(extras -> 'metadata')", [], TextField())
    return list(revision.cells().values_list(names, flat=True).distinct())
