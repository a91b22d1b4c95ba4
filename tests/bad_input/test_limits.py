"""Past a limit there is a refusal that names it, within a cap on memory. At the limit, the thing works."""

import json
import tracemalloc

import pytest
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from benchmarks.limits import CASES, PROTOBUF, python, scorer, spans, upload
from datasets.files import delimited
from history import crowding
from prompts import templating
from prompts.actions import publish
from tests.agents import support as agents
from tests.datasets.factories import make_dataset, rows_of
from tests.experiments.factories import STRONG, cells_of, run
from tests.traces.sending import export
from traces import allowance

CAP = 250 * 2**20


def send(member, request):
    content = request.read()
    return member.api.generic(
        "POST", request.url.path, content, request.headers["Content-Type"], headers=request.headers
    )


@pytest.mark.parametrize("case", [case for case in CASES if not case.large], ids=lambda case: case.name)
def test_a_refusal_names_the_limit_and_takes_little_memory(editor, provider, case):
    request = case.request()
    tracemalloc.start()
    try:
        reply = send(editor, request)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert case.refusal in reply.content.decode(errors="replace")
    assert reply.status_code in ((200,) if request.url.path.endswith("/try") else (400, 413))
    assert peak < CAP


def deep(levels):
    return "[" * levels + "]" * levels


@pytest.mark.parametrize(
    ("request_of", "limit"),
    [
        (lambda n: upload("a.csv", ",".join(f"c{at}" for at in range(n)) + "\n" + ",".join("a" * n)), 500),
        (lambda n: upload("a.jsonl", f'{{"q": {deep(n - 1)}}}'), 64),
        (lambda n: upload("a.csv", f"{'q' * n}\na"), 200),
        (lambda n: scorer(check="regex", pattern="a" * n), 2000),
        (lambda n: scorer(check="python", code="def evaluate(output): return True #".ljust(n, "a")), 20_000),
        (lambda n: scorer(check="judge", provider="local", model="m", rubric="a" * n), 20_000),
    ],
    ids=["columns", "nesting", "name", "pattern", "code", "rubric"],
)
def test_a_limit_may_be_reached_but_not_passed(editor, provider, request_of, limit):
    refused = send(editor, request_of(limit + 1))
    assert (refused.status_code, str(limit) in refused.text.replace(",", "")) == (400, True)
    assert send(editor, request_of(limit)).status_code == 201


def test_python_may_print_and_return_up_to_its_limits(editor):
    reply = send(editor, python("print('a' * 900_000); return {'score': 1, 'reason': 'a' * 99_000}"))
    assert "passed" in reply.text


def test_only_the_brackets_outside_strings_are_counted(editor, monkeypatch):
    monkeypatch.setattr(crowding, "MAX_CONTAINERS", 3)
    row = {"q": '\\"[[{{' * 5, "a": [[]]}
    assert "3 objects" in send(editor, upload("a.jsonl", json.dumps(row | {"b": {}}))).text
    assert send(editor, upload("a.jsonl", json.dumps(row))).status_code == 201


@pytest.mark.parametrize("start", ["", "one line\n"])
def test_a_huge_cell_may_hold_any_number_of_separators(editor, start):
    cell = start + 'a,"b",' * delimited.MAX_SEPARATORS
    assert send(editor, upload("a.csv", 'q,a\n1,"{}"\n'.format(cell.replace('"', '""')))).status_code == 201
    assert rows_of(editor, "new")[0]["inputs"]["a"] == cell


@pytest.mark.parametrize("what", [allowance.SPANS, allowance.DETAILS, allowance.SHARED])
def test_a_request_of_spans_may_reach_its_limits(editor, monkeypatch, what):
    request, limit = spans(json.dumps(export(events=[{}])).encode()), 2 if what == allowance.SHARED else 1
    monkeypatch.setitem(allowance.LIMITS, what, limit - 1)
    assert what in send(editor, request).json()["message"]
    monkeypatch.setitem(allowance.LIMITS, what, limit)
    assert send(editor, request).json() == {}


def test_protobuf_is_counted_before_it_is_parsed(editor, monkeypatch):
    """tracemalloc cannot see protobuf's memory, and only this count knows of messages."""
    request = ExportTraceServiceRequest()
    span = request.resource_spans.add().scope_spans.add().spans.add(trace_id=b"t" * 16, span_id=b"s" * 8, flags=1)
    span.attributes.add(key="long").value.string_value = "-" * allowance.HARMLESS_BYTES
    monkeypatch.setitem(allowance.LIMITS, allowance.MESSAGES, 3)
    assert send(editor, spans(request.SerializeToString(), PROTOBUF)).status_code == 413
    monkeypatch.setitem(allowance.LIMITS, allowance.MESSAGES, 4)
    assert send(editor, spans(request.SerializeToString(), PROTOBUF)).status_code == 200


def test_a_row_too_long_for_its_prompt_errors_only_its_own_cell(pump, editor, provider, monkeypatch):
    make_dataset(editor.actor, [{"q": "1 + 1", "expected": "2"}, {"q": "1 + 10", "expected": "11"}])
    publish("twice", [{"role": role, "content": "{{q}}"} for role in ("system", "user")], actor=editor.actor)
    monkeypatch.setattr(templating, "MAX_FILLED", 10)
    experiment = run(editor, columns=[STRONG | {"prompt": "twice"}])
    fits, too_long = cells_of(editor, experiment)
    assert (fits["status"], too_long["status"]) == ("passed", "errored")
    assert (
        "10 characters" in editor.client.get(f"/p/support/experiments/{experiment['id']}/cells/{too_long['id']}/").text
    )


def test_an_input_too_long_for_a_step_is_the_agents_error(editor, provider, monkeypatch):
    version = agents.published(editor.actor, agents.step("a", "{{q}}{{q}}"))
    monkeypatch.setattr(templating, "MAX_FILLED", 10)
    assert "10 characters" in agents.run(version, q="1 + 10").error
