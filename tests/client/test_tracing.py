import pytest
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter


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
