"""YAML files whose columns are not prompts."""

import pytest
from evalsite_client.cli.main import main

from benchmarks.provider import spoken
from tests.agents.support import step


@pytest.fixture
def gate(server, mock, monkeypatch, tmp_path, capsys):
    with server.api(tmp_path.name.replace("_", "-").lower()) as api:
        api.post("/providers", json={"name": "local", "base_url": mock.url}).raise_for_status()
        monkeypatch.setenv("EVALSITE_URL", server.url)
        monkeypatch.setenv("EVALSITE_API_KEY", api.headers["Authorization"].removeprefix("Bearer "))

        def run(table, text):
            fields = {"name": "rows", "expected": "expected"}
            api.post("/datasets/import", files={"file": ("rows.csv", table)}, data=fields).raise_for_status()
            (tmp_path / "run.yaml").write_text(f"dataset: rows\nbaseline: null\n{text}")
            code = main(["gate", str(tmp_path / "run.yaml")])
            return code, " ".join("".join(capsys.readouterr()).split())

        run.api = api
        yield run


def test_an_agent_runs_beside_a_service(gate, receiver):
    gate.api.post("/agents", json={"name": "helper", "steps": [step("solve", "{{q}}")]}).raise_for_status()
    gate.api.post("/services", json={"name": "orders", "url": receiver.url}).raise_for_status()
    receiver.replies = [(200, {}, b'{"output": "3"}')]
    columns = "columns:\n  - {agent: helper, version: 1}\n  - {service: orders}"
    code, printed = gate("q,expected\n1 + 2,3", f"{columns}\nscorers: [{{check: number}}]\ngate: {{min_pass_rate: 1}}")
    assert code == 0, printed
    assert ("helper v1" in printed, receiver.bodies) == (True, [{"inputs": {"q": "1 + 2"}}])


@pytest.mark.parametrize(
    ("rule", "code", "words"),
    [
        ("min_pass_rate: 1", 0, "100.0%"),
        ("min_scores: {Word error rate: 0.1}", 4, "Lower is better"),
        ("max_scores: {Word error rate: 0.1}", 4, "0.250; it may be 0.1 at most."),
    ],
)
def test_a_transcription_is_gated_but_never_on_having_enough_errors(gate, rule, code, words):
    clip = gate.api.post("/media", files={"file": ("a.wav", spoken("one two three four"))}).json()["reference"]
    spec = f"type: stt\ncolumns: [{{provider: local, model: weak, audio: clip}}]\ngate: {{{rule}}}"
    given, printed = gate(f'clip,expected\n"{clip}",one two three four', spec)
    assert given == code, printed
    assert words in printed
