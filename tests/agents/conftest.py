import pytest

from agents.actions.services import create_service
from providers import patience


@pytest.fixture
def service(admin, receiver):
    return create_service(name="orders", url=receiver.url, secret="Bearer s3cret-token", actor=admin.actor)


@pytest.fixture
def impatient(monkeypatch):
    monkeypatch.setattr(patience, "BACKOFF", (0.001,) * len(patience.BACKOFF))
    monkeypatch.setattr(patience, "FIRST_CONTACT_SECONDS", 0)
