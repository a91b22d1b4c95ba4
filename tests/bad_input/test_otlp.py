"""OTLP in both encodings, with protobuf's own writers as the oracle."""

import json
from contextlib import suppress

from google.protobuf.json_format import MessageToDict
from hypothesis import strategies as st
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from tests.bad_input.fuzz import TEXT, damaged, given, values
from tests.traces.sending import span
from traces import allowance, otlp
from traces.actions.intake import store_spans

FIELDS = {str: "string_value", int: "int_value", float: "double_value", bool: "bool_value"}
LEAVES = st.none() | st.booleans() | TEXT | st.integers(-(2**63), 2**63 - 1) | st.floats(-1e300, 1e300)
ATTRIBUTES = st.dictionaries(TEXT, values(LEAVES), max_size=3)
PARTS = [
    {"type": "text", "content": "Hi"},
    {"type": "tool_call", "id": "1", "name": "add", "arguments": {"a": 1}},
    {"type": "tool_call_response", "id": "1", "response": "2"},
    {"type": "image_url", "image_url": {"url": "a"}},
]
CONVENTIONS = {
    "openinference.span.kind": "LLM",
    "gen_ai.input.messages": [{"role": "user", "parts": PARTS}],
    "gen_ai.tool.definitions": [{"name": "add"}],
    "llm.output_messages.0.message.role": "assistant",
    "llm.output_messages.0.message.contents.0.message_content.text": "Hi",
    "llm.output_messages.0.message.tool_calls.0.tool_call.function.name": "add",
    **{"output.value": "{}", "llm.model_name": "gpt-4o-mini", "session.id": "s", "agent.name": "a"},
    **{"llm.token_count.prompt": 5, "llm.token_count.completion": 10**12, "llm.cost.total": 0.5},
}


def write(target, value):
    target.SetInParent()
    if isinstance(value, dict):
        target.kvlist_value.SetInParent()
        write_all(target.kvlist_value.values, value)
    elif isinstance(value, list):
        target.array_value.SetInParent()
        for item in value:
            write(target.array_value.values.add(), item)
    elif value is not None:
        setattr(target, FIELDS[type(value)], value)


def write_all(pairs, attributes):
    for key, value in attributes.items():
        write(pairs.add(key=key).value, value)


def encoded(resource, attributes):
    """As protobuf, and as JSON not yet written out."""
    request = ExportTraceServiceRequest()
    group = request.resource_spans.add()
    one = group.scope_spans.add().spans.add(trace_id=b"t" * 16, span_id=b"s" * 8, start_time_unix_nano=10**18, flags=1)
    one.status.code, one.status.message = 2, "Failed"
    write_all(group.resource.attributes, resource)
    write_all(one.attributes, attributes)
    write_all(one.events.add(name="exception", time_unix_nano=1).attributes, attributes)
    document = MessageToDict(request)
    document["resourceSpans"][0]["scopeSpans"][0]["spans"][0] |= {"traceId": "74" * 16, "spanId": "73" * 8}
    return request.SerializeToString(), document


PROTOBUF, DOCUMENT = encoded({"service.name": "shop"}, {"output.value": {"a": [1, 0.5, True]}})


@given(ATTRIBUTES, ATTRIBUTES)
def test_both_encodings_give_back_what_was_written(resource, attributes):
    binary, document = encoded(resource, attributes)
    (read,) = otlp.decode(binary, otlp.PROTOBUF)
    assert json.dumps(read.attributes) == json.dumps(resource | attributes)
    assert read.events[0]["attributes"] == attributes
    assert otlp.decode(json.dumps(document).encode(), otlp.JSON) == [read]


@given(st.lists(st.tuples(st.integers(0, len(PROTOBUF)), st.integers(0, 1), st.binary(max_size=2)), max_size=3))
def test_counting_damaged_protobuf_changes_nothing_that_is_read(monkeypatch, changes):
    body = PROTOBUF
    for at, dropped, added in changes:
        body = body[:at] + added + body[at + dropped :]
    read = []
    for harmless in (0, len(body)):
        monkeypatch.setattr(allowance, "HARMLESS_BYTES", harmless)
        try:
            read.append([repr(one.attributes) for one in otlp.decode(body, otlp.PROTOBUF)])
        except otlp.UndecodableError:
            read.append(None)
    assert read[0] in (read[1], None if changes else read[1])  # it may refuse a group, which OTLP has none of


@given(damaged(DOCUMENT))
def test_damaged_json_is_stored_or_refused(editor, document):
    with suppress(otlp.UndecodableError):
        sent = otlp.decode(json.dumps(document).encode(), otlp.JSON)
        assert all(reason.startswith(("A ", "Values")) for reason in store_spans(sent, actor=editor.actor))


@given(damaged(CONVENTIONS), st.integers(1, 2**100))
def test_a_span_is_stored_and_shown_whatever_its_attributes_say(editor, attributes, trace):
    as_sent = {key: value if type(value) in (str, bool) else json.dumps(value) for key, value in attributes.items()}
    assert store_spans([one := span(1, 0, as_sent, trace=trace)], actor=editor.actor) == []
    assert editor.client.get(f"/p/support/traces/{one.trace_id}/").status_code == 200
