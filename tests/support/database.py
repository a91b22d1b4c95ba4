import shutil
import signal

import pytest
from django.conf import settings
from django.db import connection, transaction
from django.test import TransactionTestCase

from evalsite.server.postgres import PrivatePostgres


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """A real private cluster, in which pytest-django makes its database."""
    postgres = PrivatePostgres(settings.DATA_DIR, fsync="off", autovacuum_naptime="1min")
    postgres.start()
    yield
    postgres.stop()


def _empty_the_tables(test_case):
    """Django's TRUNCATE, and making its permissions anew, would take longer than most tests do."""
    kept = {"django_content_type", "auth_permission"}
    tables = set(connection.introspection.django_table_names(only_existing=True, include_views=False)) - kept
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute("SET LOCAL session_replication_role = replica")  # no foreign keys, and no triggers
        cursor.execute("".join(f"DELETE FROM {table};" for table in sorted(tables)))


TransactionTestCase._fixture_teardown = _empty_the_tables
TransactionTestCase._should_reload_connections = lambda test_case: False  # a new one has cold caches


def pytest_configure():
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a run which is stopped stops its servers


def pytest_unconfigure():
    shutil.rmtree(settings.DATA_DIR)
