import pytest

from tests.monitoring.support import YES, judge
from tests.support.pumps import eventually
from tests.traces.sending import trace_id


def send(api, first, count):
    span = {"spanId": f"{1:016x}", "attributes": [{"key": "output.value", "value": {"stringValue": "Hello"}}]}
    spans = [span | {"traceId": trace_id(n)} for n in range(first, first + count)]
    body = {"resourceSpans": [{"scopeSpans": [{"spans": spans}]}]}
    api.post(api.base_url.copy_with(path="/v1/traces"), json=body).raise_for_status()


@pytest.mark.slow
def test_a_quiet_run_is_scored_once_the_provider_is_back(server, mock):
    mock.answer = lambda request: YES
    with server.api("Outages") as api:

        def verdicts():
            return [one["verdict"] for one in api.get("/evals/tone/results").json()["results"]]

        api.patch("/traces/settings", json={"run_quiet_seconds": 1})
        api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url})
        api.post("/evals", json={"name": "tone", "level": "run", "check": judge()})
        api.post("/evals/tone/production", json={"version": 1})
        api.post("/evals/tone/go-ahead", json={"version": 1, "daily_cap": 1})
        mock.stop()
        send(api, 1, count=3)
        eventually(lambda: verdicts() == ["delayed"] * 3)
        mock.start()
        eventually(lambda: verdicts() == ["passed"] * 3)
    assert len(mock.requests) == 3
