import pytest

from tests.alerts.steps import add_channel
from tests.support.results import new_version


@pytest.fixture
def version(editor):
    return new_version(editor)


@pytest.fixture
def hook(admin, receiver):
    return add_channel(admin, receiver.url)
