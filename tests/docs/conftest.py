import json
from uuid import uuid4

import pytest

from benchmarks.provider import spoken
from tests.experiments.factories import NUMBER, STRONG, WEAK, accepted, sums
from tests.support.provider import Mock, add_up, completion
from tests.support.pumps import eventually

TOOL = {"type": "function", "function": {"name": "land", "parameters": {"type": "object", "properties": {}}}}
CALL = {"id": "1", "type": "function", "function": {"name": "land", "arguments": "{}"}}
LANDING = [{"role": "user", "content": "Come down."}, {"role": "assistant", "tool_calls": [CALL]}]


def model(request):
    if request.get("tool_choice") == "required":
        return completion(None, "tool_calls", tool_calls=[CALL])
    if "score" in json.dumps(request["messages"]):
        return '{"reason": "It is.", "score": 1}'
    return f"A: {add_up(request)}"


class Project:
    """An empty one on the shared server."""

    def __init__(self, server):
        self.api = server.api(f"project-{uuid4().hex[:8]}")
        self.variables = {"EVALSITE_URL": server.url, "EVALSITE_API_KEY": self.api.headers["Authorization"].split()[1]}

    def post(self, path, body):
        return accepted(self.api.post(path, json=body))

    def add_dataset(self, name, rows, **options):
        file = ("rows.jsonl", "\n".join(map(json.dumps, rows)))
        accepted(self.api.post("/datasets/import", data={"name": name, **options}, files={"file": file}))

    def ended(self, experiment):
        def look():
            now = accepted(self.api.get(f"/experiments/{experiment['id']}"))
            return now["status"] not in ("pending", "running") and now

        return eventually(look)

    def run(self, spec):
        return self.ended(self.post("/experiments", spec))


@pytest.fixture(scope="module")
def models():
    mock = Mock()
    mock.answer = model
    yield mock
    mock.close()


@pytest.fixture(scope="module")
def team(server, models):
    """A project with everything that the examples name."""
    team = Project(server)
    team.post("/providers", {"name": "local", "base_url": models.url})
    team.add_dataset("qa", sums(50), expected="expected")
    team.add_dataset("drone", [{"messages": LANDING, "tools": [TOOL]}])
    team.add_dataset("orders", [{"question": "Where is order 7?", "order id": "7", "context": "Order 7 has left."}])
    clip = accepted(team.api.post("/media", files={"file": ("call.wav", spoken("Hello there", "strong"))}))
    team.add_dataset("calls", [{"recording": clip["reference"], "said": "Hello there"}], expected="said")
    team.post("/evals", {"name": "polite-tone", "level": "span", "check": {"check": "contains", "value": "answer"}})
    for name, content in [("answer", "{{q}}"), ("qa", "{{q}}"), ("qa", "Sum up: {{q}}")]:
        team.post("/prompts", {"name": name, "messages": [{"role": "user", "content": content}]})
    for opening in ("Sort:", "Sort this:", "Sort this ticket:"):
        wording = {"messages": [{"role": "user", "content": opening + " {{ticket}}"}], "params": {"temperature": 0}}
        team.post("/prompts", {"name": "triage", "model": "gpt-4.1-mini", **wording})
    team.post("/prompts/triage/promote", {"version": 3, "override_reason": "The first"})
    run = {"dataset": "qa", "scorers": [NUMBER], "baseline": None}
    old, new = (team.run(run | {"columns": [one | {"prompt": "qa"}]}) for one in (STRONG, WEAK))
    team.variables |= {"OLD": old["columns"][0]["id"], "NEW": new["columns"][0]["id"]}
    team.evidence = old["id"]
    yield team
    team.api.close()
