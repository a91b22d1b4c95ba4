import shutil

import pytest
from django.conf import settings

from evalsite.server.postgres import PrivatePostgres


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    """A real private cluster, in which pytest-django makes its database."""
    postgres = PrivatePostgres(settings.DATA_DIR, fsync="off")
    postgres.start()
    yield
    postgres.stop()


def pytest_unconfigure():
    shutil.rmtree(settings.DATA_DIR)
