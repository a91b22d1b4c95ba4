import pytest

from agents import trying
from agents.models import Agent
from providers.actions import set_price, update_provider
from tests.agents.support import ADD, calls_once, published, run, step
from tests.datasets.factories import make_dataset
from tests.support.provider import Answer

pytestmark = pytest.mark.usefixtures("provider")
AGENT = "/api/v1/agents/helper"


@pytest.fixture
def first(editor, provider):
    return published(editor.actor, step("sum", "Add {{q}}", tools=["add"]), step("say", "It is {{sum}}"), tools=[ADD])


def test_an_agent_is_made_and_read(editor, viewer, provider):
    made = editor.api.post("/api/v1/agents", {"name": "helper", "steps": [step("a", "{{q}}")], "note": "First"})
    assert (made.status_code, made.json()["version"]) == (201, 1)
    read = viewer.api.get(AGENT).json()
    assert (read["variables"], read["note"], read["steps"][0]["provider"]) == (["q"], "First", str(provider.pk))


def test_a_refused_graph_leaves_no_agent(editor):
    refused = editor.api.post("/api/v1/agents", {"name": "helper", "steps": [step("a", "x", provider="other")]})
    assert (refused.status_code, Agent.objects.count()) == (404, 0)


def test_what_was_read_publishes_as_the_same_version(editor, first):
    assert editor.api.post(f"{AGENT}/versions", editor.api.get(AGENT).json()).json()["version"] == 1


def test_later_changes_leave_a_version_as_it_was(admin, first, provider, mock):
    mock.answer = calls_once("add", {"a": 2, "b": 3})
    changed = {"steps": first.content["steps"], "tools": [ADD | {"code": "def add(a, b):\n    return a * b"}]}
    assert admin.api.post(f"{AGENT}/versions", changed).json()["version"] == 2
    update_provider(provider, name="renamed", actor=admin.actor)
    assert [run(first.agent.version(number), q="").output for number in (1, 2)] == ["It is 5", "It is 6"]
    [change] = admin.api.get(f"{AGENT}/diff?before=1&after=2").json()["changes"]
    assert change == {"kind": "tool", "name": "add", "part": "code"} | {
        "before": ADD["code"],
        "after": changed["tools"][0]["code"],
    }


def test_each_person_has_a_draft_until_they_publish(editor, admin, first):
    draft = {"steps": [step("a", "Mine")]}
    assert editor.api.put(f"{AGENT}/draft", draft).json()["base"] == 1
    assert admin.api.get(f"{AGENT}/draft").status_code == 404
    admin.api.post(f"{AGENT}/versions", {"steps": [step("a", "Theirs")]})
    assert "Admin" in editor.api.post(f"{AGENT}/versions", draft | {"base": 1}).text
    assert editor.api.get(f"{AGENT}/draft").json()["steps"][0]["messages"][0]["content"] == "Mine"
    assert editor.api.post(f"{AGENT}/versions", draft | {"base": 2}).json()["version"] == 3
    assert editor.api.get(f"{AGENT}/draft").status_code == 404


def test_an_unpublished_agent_cannot_run_and_goes_with_its_draft(editor):
    editor.api.post("/api/v1/agents", {"name": "helper"})
    editor.api.put(f"{AGENT}/draft", {"steps": [step("a", "x")]})
    assert "no published version" in editor.api.post(f"{AGENT}/try", {}).text
    editor.api.delete(f"{AGENT}/draft")
    assert not Agent.objects.exists()


def test_a_try_on_a_row_shows_each_step_and_call(admin, first, provider, mock):
    set_price(provider, "strong", input=1000, output=5000, actor=admin.actor)
    mock.answer = calls_once("add", {"a": 2, "b": 3})
    row = make_dataset(admin.actor, [{"q": "2 and 3", "expected": "five"}]).rows.get().scenario
    tried = admin.api.post(f"{AGENT}/try", {"dataset": "qa", "row": row}).json()
    assert (tried["output"], tried["tokens"]) == ("It is 5", 144)
    assert [one["cost"] for one in tried["steps"]] == pytest.approx([0.16, 0.08])
    assert [(call["kind"], call["output"]) for call in tried["steps"][0]["calls"]] == [
        ("model", 'add({"a": 2, "b": 3})'),
        ("tool", "5"),
        ("model", "5"),
    ]
    assert tried["steps"][0]["calls"][0]["input"] == [{"role": "user", "content": "Add 2 and 3"}]


def test_a_try_that_takes_too_long_shows_how_far_it_got(editor, first, mock, monkeypatch):
    monkeypatch.setattr(trying, "SECONDS", 1)
    mock.answer = lambda request: Answer("x", delay=0 if "tools" in request else 30)
    tried = editor.api.post(f"{AGENT}/try", {"inputs": {"q": "1"}}).json()
    assert (tried["error"], tried["tokens"]) == ("It did not finish within 1 seconds.", None)
    assert [(one["output"], one["error"]) for one in tried["steps"]] == [("x", ""), ("", "Interrupted.")]


def test_the_lists_take_a_fixed_number_of_queries(editor, django_assert_max_num_queries):
    for number in range(12):
        published(editor.actor, step("a", "x"), name=f"agent {number}")
    api, client = editor.api, editor.client
    with django_assert_max_num_queries(5):
        assert [one["version"] for one in api.get("/api/v1/agents").json()["results"]] == [1] * 12
    with django_assert_max_num_queries(8):
        assert "agent 11" in client.get("/p/support/agents/").text
