from uuid import uuid4

import pytest
from evalsite_client import Client, connection

from tests.client.relay import Relay
from tests.support.examples import Reader


@pytest.fixture(scope="module")
def key(server):
    with server.api(f"project-{uuid4().hex[:8]}") as api:
        return api.headers["Authorization"].removeprefix("Bearer ")


@pytest.fixture
def evalsite(server, key):
    with Client(server.url, key) as client:
        yield client


@pytest.fixture
def sums(evalsite):
    """The name of a dataset of this test's own, in which Expected is `a` + 1."""
    name = f"sums {uuid4().hex[:8]}"
    evalsite.push_dataset(name, [{"a": a, "expected": str(a + 1)} for a in range(12)])
    return name


@pytest.fixture
def reader(tmp_path, server, key):
    return Reader(tmp_path, EVALSITE_URL=server.url, EVALSITE_API_KEY=key)


@pytest.fixture
def relay(server, monkeypatch):
    monkeypatch.setattr(connection, "FIRST_PAUSE", 0.001)
    with Relay(server.url) as running:
        yield running


@pytest.fixture
def relayed(relay, key):
    with Client(relay.url, key) as client:
        yield client
