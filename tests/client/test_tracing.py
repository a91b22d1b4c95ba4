import pytest
from evalsite_client import EvalsiteError, experiment_trace
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from tests.support.pumps import eventually


@pytest.fixture
def questions(evalsite):
    evalsite.push_dataset("traced", [{"q": "fine", "expected": "a"}, {"q": "crash", "expected": "a"}])


def test_each_output_names_its_own_trace_also_when_the_task_raises(evalsite, questions, monkeypatch):
    provider, sent = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(sent))
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)
    tracer = provider.get_tracer("agent")

    def task(inputs):
        with tracer.start_as_current_span(inputs["q"]):
            return {"fine": "a"}[inputs["q"]]

    with tracer.start_as_current_span("the whole job"):
        experiment = evalsite.evaluate("traced", task)
    traces = {span.name: f"{span.context.trace_id:032x}" for span in sent.get_finished_spans()}
    assert [cell["agent_run_id"] for cell in evalsite.get_cells(experiment)] == [traces["fine"], traces["crash"]]
    assert traces["fine"] != traces["crash"]


def test_with_no_tracer_provider_an_output_names_no_trace(evalsite, questions):
    experiment = evalsite.evaluate("traced", lambda inputs: "a")
    assert [cell["agent_run_id"] for cell in evalsite.get_cells(experiment)] == [None, None]


@pytest.fixture
def exporting(server, key, monkeypatch):
    """A global tracer whose every span is at the server before the next line runs, so before any ingest."""
    provider = TracerProvider()
    exporter = OTLPSpanExporter(f"{server.url}/v1/traces", headers={"Authorization": f"Bearer {key}"})
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr("opentelemetry.trace.get_tracer_provider", lambda: provider)
    return provider.get_tracer("agent")


def test_an_evaluation_is_not_traffic_and_its_traces_go_with_it(evalsite, questions, exporting):
    evalsite.request("POST", "/evals", {"name": "live", "level": "span", "check": {"check": "contains", "value": "a"}})
    evalsite.request("POST", "/evals/live/production", {"version": 1})

    def ask(name):
        with exporting.start_as_current_span(name, attributes={"output.value": "a"}):
            return "a"

    def task(inputs):
        return ask("model")

    experiment = evalsite.evaluate("traced", task, scorers=[lambda: ask("own judge") == "a"])
    with experiment_trace():
        ask("own loop")
    ask("production")

    assert len(eventually(lambda: evalsite.request("GET", "/evals/live/results")["results"])) == 1
    assert [span["name"] for span in evalsite.request("GET", "/traces", level="span")["results"]] == ["production"]
    path = f"/traces/{next(evalsite.get_cells(experiment))['agent_run_id']}"
    trace = evalsite.request("GET", path)
    assert trace["rooted"]
    assert [(span["name"], span["results"]) for span in trace["spans"]] == [("task", []), ("model", [])]
    evalsite.request("DELETE", f"/experiments/{experiment['id']}")
    with pytest.raises(EvalsiteError) as gone:
        evalsite.request("GET", path)
    assert gone.value.status == 404


def test_a_task_that_raises_says_where(evalsite, questions):
    def task(inputs):
        return inputs["question"]

    cell = next(evalsite.get_cells(evalsite.evaluate("traced", task)))
    assert cell["metadata"] == {"traceback": f"{__file__}:{task.__code__.co_firstlineno + 1} in task"}
