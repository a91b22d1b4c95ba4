"""Hostile text in every field that a person, a model or an application fills, put there as they would put it."""

import json

from django.utils import timezone

from accounts.actions.keys import create_key
from agents.actions.versions import create_agent
from alerts.models import Channel
from datasets.actions.uploads import stage
from providers.actions import set_price
from providers.models import Provider
from tests.access.samples import belongings, furnish
from tests.agents.support import calling, step
from tests.alerts.steps import add_channel, add_rule, checked, deliver_now
from tests.bad_input.hostile import BACKWARDS, LINK, NAME, TEXT
from tests.datasets.factories import make_dataset, rows_of
from tests.experiments.factories import accepted, cells_of, ingest, run
from tests.media.samples import image, stored
from tests.monitoring.support import approve, at_rest, go_quiet, judge, publish
from tests.support.provider import completion, failure
from tests.traces.sending import START, send, span

OTHER = f"{NAME} 2"
WORDING = TEXT.replace("{{", "{ {")  # in a prompt or a rubric, those braces would ask for a column
MODEL = {"provider": NAME, "model": NAME}


def answer(request):
    if request["model"] == OTHER:
        return failure(400, TEXT, code=NAME)
    if "tools" in request and request["messages"][-1]["role"] != "tool":
        return calling("look", {NAME: TEXT})
    if "JSON object" in str(request["messages"][0]):
        return json.dumps({"reason": TEXT, "score": 0, "answer": "no", "winner": "A"})
    return completion(TEXT, reasoning_content=TEXT)


def plant(admin, mock, receiver):
    """Returns the ids that routes.txt needs."""
    admin.user.name = admin.actor.project.name = NAME + BACKWARDS
    admin.user.save()
    admin.actor.project.save()
    create_key(NAME, "viewer", actor=admin.actor)
    add_channel(admin, receiver.url, name=f"{NAME} hook")
    add_channel(admin, receiver.url, name=f"{NAME} slack", kind="slack")
    accepted(
        admin.api.post("/api/v1/alerts/channels", {"name": "mail", "kind": "email", "recipients": ["a@example.org"]})
    )
    mock.answer = answer
    samples = furnish(admin, mock, NAME) | belongings(admin, NAME)
    set_price(Provider.objects.get(), NAME, input=1, output=2, actor=admin.actor)

    def write(method, path, **body):
        return accepted(getattr(admin.api, method)(f"/api/v1/{path}".format_map(samples), body))

    _experiments(admin, write)
    _traffic(admin)
    write("post", "prompts", name=NAME, note=TEXT, model=NAME, messages=[{"role": "user", "content": TEXT}])
    write("post", "reviews/{review}/comments", text=TEXT)
    write("post", "experiments/{experiment}/cells/{cell}/comments", text=TEXT)
    write("put", "results/{result}/correction", verdict="passed", note=TEXT)
    write("patch", "datasets/{dataset}/versions/1", name=NAME[:60], note=TEXT)
    add_rule(admin, name=OTHER, eval=OTHER, min_sample=1, channels=[one.name for one in Channel.objects.all()])
    checked()
    deliver_now()
    rows = json.dumps({NAME: TEXT, "link": LINK}).encode()
    return samples | {"upload": stage(rows, f"{NAME}.jsonl", actor=admin.actor).pk}


def _experiments(admin, write):
    picture = str(stored(admin.actor.project, image("picture")))
    rows = [{"q": text, NAME: text, "picture": picture, "expected": text} for text in (TEXT, LINK)]
    dataset = make_dataset(admin.actor, rows, OTHER, metadata=[NAME, "picture"])
    row = rows_of(admin, dataset.pk)[0]
    write("patch", f"datasets/{dataset.pk}/rows/{row['id']}", revision=row["revision"], tags=[NAME[:60]])
    tool = {"name": "look", "kind": "fixed", "description": TEXT, "reply": TEXT}
    graph = {"steps": [step("answer", f"{WORDING} {{{{q}}}}", tools=["look"], **MODEL)], "tools": [tool]}
    create_agent(OTHER, graph, actor=admin.actor)
    raises = f"def evaluate(output):\n    raise ValueError({TEXT!r})"
    scorers = [{"check": "judge", "rubric": WORDING, **MODEL}, {"check": "contains", "value": TEXT}]
    publish(admin, f"{NAME} code", "span", check={"check": "python", "code": raises})
    columns = [MODEL | {"params": {"stop": [TEXT]}}, MODEL | {"model": OTHER}, {"agent": OTHER}]
    ran = run(admin, name=NAME + BACKWARDS, dataset=OTHER, columns=columns, scorers=scorers)
    assert {cell["status"] for cell in cells_of(admin, ran)} >= {"failed", "errored"}
    call = {"id": TEXT, "type": "function", "function": {"name": TEXT, "arguments": TEXT}}
    said = {"output": TEXT, "tool_calls": [call], "scores": {NAME: 1}, "metadata": {NAME: TEXT}, "agent_run_id": LINK}
    outputs = [{"item_position": 0} | said, {"item_position": 1, "error": TEXT}]
    scorers = [{"eval": f"{NAME} code"}]
    ingest(admin, outputs, name=OTHER, dataset=OTHER, system_version_label=NAME, model=NAME, scorers=scorers)


def _traffic(admin):
    approve(admin, publish(admin, OTHER, "span", check=judge(WORDING, **MODEL)))
    names = ("gen_ai.request.model", "gen_ai.provider.name", "agent.name", "service.name", "user.id", "session.id")
    message = "llm.input_messages.0.message"
    attributes = dict.fromkeys([*names, TEXT, f"{message}.role", "output.value"], TEXT) | {
        f"{message}.contents.0.message_content.text": TEXT,
        f"{message}.contents.1.message_content.image.image.url": LINK,
        "url.full": LINK,
    }
    ago = (timezone.now() - START).total_seconds() - 60
    spans = [span(n, n - 1, attributes, trace=10**9, name=TEXT, start=ago, error=TEXT * (n - 1)) for n in (1, 2)]
    spans[0].events = [{"name": TEXT, "at": START.isoformat(), "attributes": {TEXT: TEXT}}]
    spans[0].links = [{"trace_id": TEXT, "span_id": LINK}]
    send(admin, *spans)
    go_quiet()
    at_rest()
