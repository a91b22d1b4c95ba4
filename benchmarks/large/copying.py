"""Multiplies records inside the database, whatever columns they have."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import Field, Max, Model, QuerySet, UUIDField


@transaction.atomic
def copy(times: int, *family: tuple[QuerySet[Any], dict[str, str]]) -> None:
    """Copy some records, whose copies refer to each other as they do.

    With each come SQL expressions for the columns that must differ. There `n` is the number of the copy, from 1, and
    `{Model}` is by how much that model's ids go up with each copy.
    """
    strides = {
        records.model: records.model._base_manager.aggregate(last=Max("pk"))["last"] or 0
        for records, _ in family
        if not isinstance(records.model._meta.pk, UUIDField)
    }
    models = {records.model for records, _ in family}

    def copied(field: "Field[Any, Any]") -> str:
        model, column = field.related_model or (field.primary_key and field.model), f'"{field.column}"'
        if model not in models:
            return column
        return f"{column} + n * {strides[model]}" if model in strides else f"md5({column} || ' ' || n)::uuid"

    named = {model.__name__: stride for model, stride in strides.items()}
    with connection.cursor() as cursor:
        for records, own in family:
            meta = records.model._meta
            fields = [field for field in meta.concrete_fields if not field.generated]
            names = ", ".join(f'"{field.column}"' for field in fields)
            values = ", ".join(own.get(field.column, copied(field)).format_map(named) for field in fields)
            originals, parameters = records.order_by().values("pk").query.sql_with_params()
            cursor.execute(
                f"WITH original AS MATERIALIZED (SELECT * FROM {meta.db_table} WHERE id IN ({originals})) "
                f"INSERT INTO {meta.db_table} ({names}) SELECT {values} FROM generate_series(1, {times}::bigint) AS n, "
                "LATERAL (SELECT * FROM original OFFSET n - n) AS one",  # a copy at a time, so each lies together
                parameters,
            )
            if records.model in strides:
                last = f"SELECT max(id) FROM {meta.db_table}"
                cursor.execute(f"SELECT setval(pg_get_serial_sequence('{meta.db_table}', 'id'), ({last}))")


@contextmanager
def unindexed(*models: type[Model]) -> Iterator[None]:
    """An index is built far faster than it is added to."""
    indexes = [(model, index) for model in models for index in model._meta.indexes]
    with connection.schema_editor() as editor:
        for model, index in indexes:
            editor.remove_index(model, index)
    yield
    with connection.schema_editor() as editor:
        editor.execute("SET LOCAL maintenance_work_mem = '1GB'")
        for model, index in indexes:
            editor.add_index(model, index)
