import json

import pytest

from agents.actions.services import create_service
from agents.actions.versions import publish
from datasets.actions.erasure import erase_row
from experiments.comparison.verdict import verdict_of
from providers.models import Price
from tests.agents.support import calling, published, step
from tests.datasets.factories import make_dataset, rows_of
from tests.experiments.columns.factories import AGENT, make_adder, refusal, uses_the_tool
from tests.experiments.factories import (
    NUMBER,
    STRONG,
    accepted,
    act,
    cells_of,
    counts,
    make_sums,
    record_of,
    run,
    start,
)
from tests.support.provider import Answer
from tests.support.pumps import eventually
from traces.models import Run, Span

pytestmark = pytest.mark.usefixtures("pump", "provider")
SERVICE = {"service": "orders"}


@pytest.fixture
def adder(editor, mock, provider):
    Price.objects.create(provider=provider, model="strong", input=1000, output=1000)
    mock.answer = uses_the_tool
    make_sums(editor, 3)
    return make_adder(editor.actor)


@pytest.fixture
def service(admin, receiver):
    return create_service(name="orders", url=receiver.url, actor=admin.actor)


def span_names(member, cell):
    return sorted(span["name"] for span in accepted(member.api.get(f"/api/v1/traces/{cell['agent_run_id']}"))["spans"])


def test_an_agent_runs_beside_a_model_and_its_cell_sums_its_calls(editor, adder):
    experiment = run(editor, columns=[STRONG, AGENT])

    model, agent = experiment["columns"]
    assert (agent["label"], agent["agent"], agent["version_hash"]) == ("helper v1", "helper", adder.version_hash)
    assert counts(experiment, "passed", "tokens") == [(3, 3 * 48), (3, 3 * 96)]
    assert agent["cost"] == pytest.approx(2 * model["cost"])
    assert span_names(editor, cells_of(editor, experiment)[-1]) == ["add", "helper v1", "solve", "strong", "strong"]


def test_an_agents_tool_calls_are_scored(editor, adder):
    wanted = [
        {"tool_calls": calling(name, {"a": 1, "b": 1})["choices"][0]["message"]["tool_calls"]}
        for name in ("add", "divide")
    ]
    make_dataset(editor.actor, [{"q": "What is 1 + 1?", "expected": one} for one in wanted])

    experiment = run(editor, columns=[AGENT], scorers=[{"check": "tool_name"}, {"check": "tool_schema"}])
    verdicts = [[result["verdict"] for result in cell["results"]] for cell in cells_of(editor, experiment)]
    assert verdicts == [["passed", "passed"], ["failed", "passed"]]


def test_an_agent_that_fails_keeps_its_trace_and_counts_towards_the_cap(editor, mock, adder):
    mock.answer = lambda request: calling("add", {"a": 1, "b": 1})
    experiment = run(editor, columns=[AGENT], spending_cap=0.1, concurrency=1)

    [cell] = cells_of(editor, experiment)
    assert "still calling tools" in cell["error"]
    assert span_names(editor, cell).count("strong") == 6
    assert (experiment["status"], experiment["spent"]) == ("stopped", pytest.approx(6 * 0.048))


def test_a_rerun_and_an_edit_keep_the_version_that_was_pinned(editor, mock, adder):
    experiment = run(editor, columns=[AGENT])
    publish(adder.agent, {"steps": [step("other", "Changed {{q}}")]}, actor=editor.actor)
    mock.requests.clear()

    act(editor, experiment, "edit", scorers=[NUMBER, {"check": "tool_schema"}])
    assert not mock.requests
    assert act(editor, experiment, "rerun")["columns"][0]["version"] == 1
    assert len(mock.requests) == 6
    assert "Changed" not in json.dumps(mock.requests)
    assert run(editor, columns=[AGENT])["verdict"]["changed"] == ["prompt", "params", "scorers"]


def test_an_agents_answer_agrees_and_is_saved_without_the_calls_on_the_way(editor, adder):
    make_dataset(editor.actor, [{"q": "What is 8 + 1?"}])
    run(editor, columns=[AGENT, STRONG], scorers=[], agreement={"quorum": "all"})

    assert [row["expected"] for row in rows_of(editor)] == ["The answer is 9."]


def test_an_agent_is_set_against_its_own_earlier_version(editor, adder):
    published(editor.actor, step("solve", "{{q}}"), name="other")
    run(editor, columns=[{"agent": "other"}, AGENT], limit=1)
    publish(adder.agent, {"steps": [step("solve", "Now {{q}}")]}, actor=editor.actor)

    verdict = verdict_of(record_of(run(editor, columns=[AGENT], limit=1)).current)
    assert verdict.baseline_column.label == "helper v1"


def test_erasing_a_row_removes_its_traces_in_every_revision(admin, adder):
    experiment = act(admin, run(admin, columns=[AGENT]), "rerun")
    erase_row(record_of(experiment).dataset, cells_of(admin, experiment)[0]["row"], actor=admin.actor)

    assert Run.objects.count() == 4
    assert "1 + 1" not in str(list(Span.objects.values_list("input", "attributes")))


def test_deleting_a_run_removes_its_own_traces(editor, adder):
    first, second = run(editor, columns=[AGENT]), run(editor, columns=[AGENT])
    assert editor.api.delete(f"/api/v1/experiments/{first['id']}").status_code == 204

    kept = {cell["agent_run_id"] for cell in cells_of(editor, second)}
    assert set(Run.objects.values_list("trace_id", flat=True)) == kept


@pytest.mark.parametrize(
    ("spec", "field", "cause"),
    [
        ({"columns": [AGENT | {"model": "weak"}]}, "columns[0].model", "An agent's column has no “model”"),
        ({"columns": [AGENT | {"version": 2}]}, "columns[0].version", "no version 2"),
        ({"columns": [{"agent": "peeker"}]}, "columns[0].agent", "Expected is never sent"),
        ({"columns": [AGENT], "base_column": "q"}, "columns[0]", "base column"),
        ({"columns": [{}]}, "columns[0].provider", "Name a provider"),
        ({"columns": [AGENT, STRONG], "agreement": {"match": "judge"}}, "agreement.provider", "Name a judge"),
        ({"columns": [SERVICE], "spending_cap": 1}, "spending_cap", "the service orders"),
    ],
)
def test_what_cannot_work_is_refused(editor, adder, service, spec, field, cause):
    published(editor.actor, step("peek", "{{expected}}"), name="peeker")

    assert cause in refusal(editor, **spec)[field][0]


def test_a_service_is_sent_a_rows_inputs_and_never_the_answers(editor, service, receiver):
    make_dataset(editor.actor, [{"q": "Two?", "hint": "even", "gold": "2", "expected": "two"}])
    receiver.replies = [(200, {}, json.dumps({"output": "2", "cost": 0.5, "tokens": 7}).encode())]

    experiment = run(editor, columns=[SERVICE], base_column="gold")
    assert receiver.bodies == [{"inputs": {"q": "Two?", "hint": "even"}}]
    assert counts(experiment, "label", "passed", "cost", "tokens") == [("orders", 1, 0.5, 7)]
    assert span_names(editor, cells_of(editor, experiment)[0]) == ["orders"]


def test_a_stopped_agents_cell_keeps_its_spend_and_its_trace(editor, mock, adder):
    mock.answer = lambda request: uses_the_tool(request) if len(mock.requests) == 1 else Answer(delay=600)
    experiment = start(editor, columns=[AGENT], limit=1)
    eventually(lambda: len(mock.requests) == 2)
    stopped = act(editor, experiment, "stop")

    (cell,) = cells_of(editor, stopped)
    assert (cell["status"], cell["tokens"]) == ("errored", 48)
    assert cell["cost"] == stopped["spent"] == pytest.approx(0.048)
    assert span_names(editor, cell) == ["add", "helper v1", "solve", "strong", "strong"]
    assert sorted(Span.objects.filter(error="Interrupted.").values_list("name", flat=True)) == [
        "helper v1",
        "solve",
        "strong",
    ]
