import pytest

from agents.actions.versions import publish
from agents.models import Agent
from tests.agents.support import ADD, published, step
from tests.datasets.factories import make_dataset

pytestmark = pytest.mark.usefixtures("provider")


def form_of(response):
    """What the page holds, as it would be posted."""
    return dict(response.context["form"].data.lists())


@pytest.fixture
def version(editor, provider, service):
    parts = {"role": "user", "content": [{"type": "text", "text": "{{q}}"}]}
    params = {"temperature": 0, "top_p": 0.5, "tool_choice": "required"}
    first = step("first", "", tools=["add", "hours", "order"], params=params, max_rounds=9)
    first["messages"] = [{"role": "system", "content": "\nTwo\nlines "}, parts]
    tools = [
        ADD,
        {"name": "hours", "kind": "fixed", "reply": " 9 to 5\n", "description": "When"},
        {"name": "order", "kind": "service", "service": "orders"},
    ]
    return published(editor.actor, first, step("last", "{{first}}", params={"temperature": 1.0}), tools=tools)


@pytest.fixture
def address(version):
    return f"{version.agent.get_absolute_url()}edit/"


def test_an_untouched_version_comes_back_the_same(editor, version, address):
    assert editor.client.get(address).context["graph"].fingerprint == version.fingerprint


def test_a_version_published_meanwhile_is_pointed_out_once(editor, admin, version, address):
    typed = form_of(editor.client.get(address)) | {"s1-model": "weak", "save": "publish"}
    publish(version.agent, {"steps": [step("a", "x")]}, actor=admin.actor)
    refused = editor.client.post(address, typed)
    assert "Admin has published v2 since you began" in refused.text
    editor.client.post(address, form_of(refused))
    assert version.agent.version(3).graph.steps[-1].model == "weak"


def test_a_wrong_graph_is_not_saved_and_keeps_what_was_typed(editor, version, address):
    typed = form_of(editor.client.get(address)) | {"s0-params": "{oops", "save": "draft"}
    page = editor.client.post(address, typed).text
    assert "Check Other parameters in “first”. This is not valid JSON" in page
    assert "{oops" in page
    assert not version.agent.drafts.exists()


def test_a_taken_name_is_refused(editor, address):
    typed = form_of(editor.client.get(address)) | {"agent-name": "helper", "save": "publish"}
    assert "already has" in editor.client.post("/p/support/agents/new/", typed).text
    assert Agent.objects.get().versions.count() == 1


def test_a_removed_tool_leaves_the_steps_that_had_it(editor, address):
    graph = editor.client.post(address, form_of(editor.client.get(address)) | {"do": "remove:t1"}).context["graph"]
    assert graph.steps[0].tools == [tool.name for tool in graph.tools] == ["add", "order"]


def test_a_step_added_before_is_read(editor, address):
    typed = form_of(editor.client.get(address)) | {"do": "add:before", "selected": "s1"}
    parts = editor.client.post(address, typed).context["parts"]
    assert [one.variables for one in parts.steps] == [["q"], [], ["first", "step3"]]


def test_it_is_tried_on_a_row(editor, address, mock):
    make_dataset(editor.actor, [{"q": "2 + 3"}])
    typed = form_of(editor.client.get(address)) | {"do": "try", "test-source": "row"}
    assert editor.client.post(address, typed).context["tried"]["steps"][0]["output"] == "The answer is 5."


@pytest.mark.parametrize("wish", ["remove:", "select:t9", "add:", "add:python", "add:before", "tab:x", "try", "review"])
def test_a_mangled_form_is_drawn_again(editor, wish):
    typed = {"do": wish, "steps": ["s0", "s1", "x"], "tools": "t0", "s0-role": "json", "s0-content": "[\x00"}
    assert editor.client.post("/p/support/agents/new/", typed).status_code == 200


def test_a_renamed_step_is_still_read_even_if_its_name_passes_through_an_inputs(editor, address):
    page = editor.client.get(address)
    typed = form_of(page) | {"s1-content": "{{ first }} for {{q}}, not {{firstly}}"}
    for name in ("", "q", "qu", "last", "query"):
        page = editor.client.post(address, typed | {"s0-name": name, "read_as": page.context["parts"].read_as})
        typed = form_of(page)
    assert page.context["graph"].steps[-1].messages[0]["content"] == "{{query}} for {{q}}, not {{firstly}}"


def test_an_archived_agent_leaves_the_lists_and_still_opens(editor, version):
    make_dataset(editor.actor, [{"q": "?"}])
    agent, project = version.agent, f"/p/{version.agent.project.slug}"

    def listed(query=""):
        return [one["name"] for one in editor.api.get(f"/api/v1/agents{query}").json()["results"]]

    editor.client.post(f"{agent.get_absolute_url()}archive/")
    assert (listed(), listed("?archived=true")) == ([], ["helper"])
    assert [">helper<" in editor.client.get(f"{project}/agents/{query}").text for query in ("", "?archived")] == [
        False,
        True,
    ]
    assert "Unarchive" in editor.client.get(agent.get_absolute_url()).text
    assert "agent" not in editor.client.get(f"{project}/experiments/new/").context["addable"]
    assert "helper v1" in editor.client.get(f"{project}/experiments/new/?agent={agent.pk}&version=1").text
    assert editor.api.patch("/api/v1/agents/helper", {"archived": False}).json()["archived"] is False
    assert "agent" in editor.client.get(f"{project}/experiments/new/").context["addable"]
