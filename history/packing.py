"""Reading 100,000 records' numbers as one value, which numpy uses in place. As rows they take ten times as long."""

from typing import Any

import numpy as np
from django.core.exceptions import EmptyResultSet
from django.db import connection
from django.db.models import QuerySet
from numpy.typing import DTypeLike, NDArray


def packed(record: str, source: QuerySet[Any, Any], dtype: DTypeLike) -> NDArray[Any]:
    """`record` is the SQL for the bytes of one of `source`'s rows, which `dtype` describes."""
    try:
        query, parameters = source.query.sql_with_params()
    except EmptyResultSet:
        return np.empty(0, dtype)
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT string_agg({record}, '') FROM ({query}) AS source", parameters)
        return np.frombuffer(cursor.fetchone()[0] or b"", dtype)


def numbers_of(records: QuerySet[Any], field: str = "id") -> NDArray[np.int64]:
    """One integer field of each record, in their order."""
    return packed(f'int8send("{field}")', records.values(field), ">i8").astype(np.int64)
