import pytest
from django.db import connection

UNINDEXED = """
    SELECT conrelid::regclass::text FROM pg_constraint
    WHERE confrelid = %s::regclass AND NOT EXISTS (
        SELECT FROM pg_index WHERE indrelid = conrelid AND indkey[0] = conkey[1] AND indpred IS NULL
    )
"""


@pytest.mark.django_db
@pytest.mark.parametrize("table", ["datasets_row", "experiments_cell"])
def test_deleting_in_bulk_reads_no_other_table_once_for_each_record(table):
    """As PostgreSQL does to check a foreign key that has no index."""
    with connection.cursor() as cursor:
        cursor.execute(UNINDEXED, [table])
        assert cursor.fetchall() == []
