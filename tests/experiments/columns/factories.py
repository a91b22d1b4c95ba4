"""Datasets and columns for each type of experiment."""

from benchmarks.provider import picture, spoken
from media import store
from media.references import parse
from tests.agents.support import ADD, calling, published, step
from tests.datasets.factories import make_dataset
from tests.support.provider import add_up

LINES = ["the cat sat down", "a dog ran off", "rain fell all day"]
AGENT = {"agent": "helper"}


def held(actor, content):
    written = store.write(actor.project.pk, content)
    store.record(actor.project.pk, [written])
    return str(written.reference)


def content_of(actor, reference):
    return store.read(actor.project.pk, parse(reference))


def make_lines(actor):
    """Each row has a line of text, a recording of it and a picture."""
    rows = [
        {"line": line, "clip": held(actor, spoken(line)), "photo": held(actor, picture(line)), "expected": line}
        for line in LINES
    ]
    make_dataset(actor, rows)
    return rows


def tts(model="strong", **more):
    return {"provider": "local", "model": model, "instructions": "{{line}}"} | more


def stt(model="strong", **more):
    return {"provider": "local", "model": model, "audio": "clip"} | more


def drawing(model="strong", **more):
    return {"provider": "local", "model": model, "instructions": "Draw {{line}}"} | more


def make_adder(actor):
    """With `uses_the_tool` as its model, it makes two calls for a row."""
    fixed = {name: value for name, value in ADD.items() if name != "code"} | {"kind": "fixed", "reply": "done"}
    return published(actor, step("solve", "{{q}}", tools=["add"]), tools=[fixed])


def uses_the_tool(request):
    if "tools" in request and request["messages"][-1]["role"] != "tool":
        return calling("add", {"a": 1, "b": 1})
    return add_up(request | {"messages": request["messages"][:1]})


def refusal(member, **spec):
    response = member.api.post("/api/v1/experiments", {"dataset": "qa"} | spec)
    assert response.status_code in (400, 404), response.json()
    return response.json()
