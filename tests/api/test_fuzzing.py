import os
from types import SimpleNamespace

from tests.api.fuzzing import Fuzzer, confined
from tests.api.stock import Stock

EXAMPLES = int(os.environ.get("EVALSITE_FUZZ_EXAMPLES", 2))
SEED = int(os.environ.get("EVALSITE_FUZZ_SEED", 1))


def test_no_generated_address_is_left():
    body = {"base_url": 7, "columns": [{"params": {"note": "see http://a.example"}, "model": "strong"}]}
    assert confined(body, "mock") == {"base_url": "mock", "columns": [{"params": {"note": "mock"}, "model": "strong"}]}


def test_a_reply_that_differs_from_the_schema_would_be_found(server, mock):
    with server.api("Misdescribed") as api:
        document = api.get("openapi.json").json()
        document["paths"] = {"/api/v1/project": document["paths"]["/api/v1/project"]}
        document["components"]["schemas"]["Project"]["properties"]["name"] = {"type": "integer"}
        fuzzer = Fuzzer(SimpleNamespace(api=api, mock=mock, fields={}), SEED, document)
        fuzzer.run({"positive": 1, "negative": 1})
    assert list(fuzzer.faults) == [("GET /api/v1/project", 200)]


def test_schemathesis_finds_no_500_and_no_reply_that_differs_from_the_schema(own_server, mock):
    with own_server.start().api("Fuzzed") as api:
        fuzzer = Fuzzer(Stock(api, mock), SEED)
        fuzzer.run({"positive": EXAMPLES, "negative": EXAMPLES})
    unreached = {label: dict(seen) for label, seen in fuzzer.statuses.items() if min(seen, default=400) >= 300}
    print(sum(seen.total() for seen in fuzzer.statuses.values()), "requests. Never accepted:", unreached)
    assert not fuzzer.faults, "\n".join(fuzzer.faults.values())
    assert "Traceback" not in own_server.log.read_text(), own_server.log.read_text()
    assert len(unreached) < len(fuzzer.statuses) / 3
