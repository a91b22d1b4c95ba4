"""The one way in which a dataset's working version changes. Every other action here is built on it."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice

from django.core.exceptions import ValidationError
from django.db import connection, transaction

from accounts.actor import Actor
from accounts.roles import Role
from datasets import limits
from datasets.models import Dataset, Origin, Row
from history.fields import json_text
from media import references

BATCH = 2000
ANALYZE_FROM = 5000
COPY = """
    COPY datasets_row (dataset_id, valid_from, scenario, rank, repaired, tags,
        "values", expected, origin, proposal, proposal_origin) FROM STDIN
"""
# Scenario ids come from the table's own sequence, which is what makes them unique across datasets.
NEW_SCENARIOS = "SELECT nextval(pg_get_serial_sequence('datasets_row', 'id')) FROM generate_series(1, %s)"


@contextmanager
def editing(dataset: Dataset, actor: Actor, role: Role = Role.EDITOR, archived_too: bool = False) -> Iterator[None]:
    """Check the role, lock the dataset and bring it up to date, and save it at the end of the transaction."""
    actor.require(role, dataset.project_id)
    with transaction.atomic():
        dataset.refresh_from_db(from_queryset=Dataset.objects.select_for_update(no_key=True))
        dataset.project = actor.project
        if dataset.archived_at and not archived_too:
            raise ValidationError(f"“{dataset}” is archived. Unarchive it to change it.")
        yield
        dataset.save()


def write(dataset: Dataset, rows: Iterable[Row], progress: Callable[[int], object] = int) -> int:
    """Store rows in the working version, and count them. One that was loaded from it replaces its old self."""
    written = 0
    rows = iter(rows)
    with connection.cursor() as cursor:
        while batch := list(islice(rows, BATCH)):
            end(dataset, [row.pk for row in batch if row.pk])
            dataset.row_count += len(batch)
            dataset.changed = True
            if dataset.row_count > limits.ROWS:
                raise ValidationError(f"A dataset may hold {limits.ROWS:,} rows.")
            new = [row for row in batch if row.scenario is None]
            cursor.execute(NEW_SCENARIOS, [len(new)])
            for row, (scenario,) in zip(new, cursor.fetchall(), strict=True):
                row.scenario = scenario
            owner = str(dataset.pk), dataset.head
            with connection.wrap_database_errors, cursor.copy(COPY) as copy:
                for row in batch:
                    content = row.values, row.expected, row.origin, row.proposal, row.proposal_origin
                    texts = [None if part is None else json_text(part) for part in content]
                    if references.PREFIX in (texts[0] or ""):
                        _mark_media(dataset, row)
                    copy.write_row([*owner, row.scenario, row.rank, row.repaired, row.tags, *texts])
            written += len(batch)
            progress(written)
        if written >= ANALYZE_FROM:  # until autovacuum comes by, the planner would take the dataset for a tiny one
            cursor.execute("ANALYZE (SKIP_LOCKED) datasets_row (dataset_id, valid_from, valid_to, rank, scenario)")
    return written


def _mark_media(dataset: Dataset, row: Row) -> None:
    for field in dataset.fields:
        if "media" not in field and (reference := references.parse(row.values.get(field["key"]))):
            field["media"] = reference.kind


def end(dataset: Dataset, ids: list[int]) -> None:
    """Take rows out of the working version. Only one that no snapshot has seen is really deleted."""
    if not ids:
        return
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM datasets_row WHERE id = ANY(%s) AND valid_from = %s", [ids, dataset.head])
    Row.objects.filter(pk__any=ids).update(valid_to=dataset.head)
    dataset.row_count -= len(ids)
    dataset.changed = True


def explicit(actor: Actor, weight: float = 1.0) -> Origin:
    return Origin(source="explicit", weight=weight, author=actor.name)
