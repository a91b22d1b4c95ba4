"""For a longer search: EVALSITE_FUZZ_EXAMPLES=15 EVALSITE_FUZZ_SEED=2 scripts/test -m slow -k schemathesis"""

import os
from copy import deepcopy
from types import SimpleNamespace

import httpx
import pytest

from evalsite.api.schema import document
from providers.network import Network
from tests.api.fuzzing import Fuzzer, application, confined
from tests.api.stock import Stock

EXAMPLES = int(os.environ.get("EVALSITE_FUZZ_EXAMPLES", 2))
SEED = int(os.environ.get("EVALSITE_FUZZ_SEED", 1))


@pytest.fixture
def api(admin, editor):
    headers = {"Authorization": f"Bearer {admin.key}"}
    return httpx.Client(transport=httpx.WSGITransport(application), base_url="http://localhost/api/v1", headers=headers)


@pytest.fixture
def only_the_mock(mock, monkeypatch):
    """Every call to a provider, a service or a webhook passes here, before any name is looked up."""
    exchange, strays = Network.exchange, []

    async def checked(network, request, proxy, *arguments, **options):
        if proxy or not str(request.url).startswith(mock.url):
            strays.append(request.url)
            raise AssertionError(f"{request.url} is not the mock.")
        return await exchange(network, request, proxy, *arguments, **options)

    monkeypatch.setattr(Network, "exchange", checked)
    yield
    assert strays == []


def test_no_generated_address_is_left():
    body = {"base_url": 7, "columns": [{"params": {"note": "see http://a.example"}, "model": "strong"}]}
    assert confined(body, "mock") == {"base_url": "mock", "columns": [{"params": {"note": "mock"}, "model": "strong"}]}


def test_a_reply_that_differs_from_the_schema_would_be_found(api, mock):
    wrong = deepcopy(document())
    wrong["paths"] = {"/api/v1/project": wrong["paths"]["/api/v1/project"]}
    wrong["components"]["schemas"]["Project"]["properties"]["name"] = {"type": "integer"}
    fuzzer = Fuzzer(SimpleNamespace(api=api, mock=mock, request=lambda operation: {}), SEED, wrong)
    fuzzer.run(1)
    assert list(fuzzer.faults) == [("GET /api/v1/project", 200)]


@pytest.mark.slow
def test_schemathesis_finds_no_500_and_no_reply_that_differs_from_the_schema(only_the_mock, pump, api, mock):
    stock = Stock(api, mock)
    pump.kill()
    fuzzer = Fuzzer(stock, SEED, api.get("openapi.json").json())
    fuzzer.run(EXAMPLES)
    statuses = [status for seen in fuzzer.statuses.values() for status in seen.elements()]
    print(f"{len(statuses):,} requests, of which {sum(status < 300 for status in statuses):,} were accepted.")
    assert not fuzzer.faults, "\n".join(fuzzer.faults.values())
    assert fuzzer.refused == {}, "Each of these needs a sound request in stock.py."
