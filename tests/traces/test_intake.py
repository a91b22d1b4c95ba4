import gzip
import json
import zlib
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import OperationalError, connection
from google.rpc.status_pb2 import Status
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from rest_framework.test import APIClient

from accounts.actions.keys import create_key
from providers.models import Price, Provider
from tests.traces.sending import call, export, said, send, span, trace_id
from traces.api import intake
from traces.listeners import LISTENERS, Listener
from traces.models import Conversation, Run, Span

URL = "/v1/traces"
TRACE = f"/api/v1/traces/{trace_id(1)}"


def test_the_specifications_example_loads(editor, public_data):
    reply = editor.api.post(URL, (public_data / "otlp/trace.json").read_bytes(), content_type="application/json")
    assert (reply.status_code, reply.json()) == (200, {})
    [stored] = editor.api.get("/api/v1/traces/5B8EFFF798038103D269B633813FC60C").json()["spans"]
    assert (stored["span_id"], stored["name"], stored["agent"]) == (
        "eee19b7ec3c1b174",
        "I'm a server span",
        "my.service",
    )
    assert (stored["input"], stored["model"], stored["results"], stored["duration_ms"]) == (None, None, [], 1000)


@pytest.mark.parametrize("written", ["7", 7])
def test_an_integer_comes_as_text_or_as_a_number(editor, written):
    editor.api.post(URL, export(("gen_ai.usage.input_tokens", {"intValue": written})))
    trace = editor.api.get(TRACE).json()
    assert (trace["input_tokens"], trace["output_tokens"], trace["cost"]) == (7, None, None)


def test_a_reply_that_two_spans_report_is_counted_once(editor):
    for number in (2, 3):
        send(editor, span(1), span(number, 1, call(10, 5) | {"gen_ai.response.id": "msg_1"}))
    assert editor.api.get(TRACE).json()["tokens"] == 15


def test_every_kind_of_value_is_kept(editor):
    inner = {"values": [{"key": "a", "value": {"arrayValue": {"values": [{"boolValue": False}, {}]}}}]}
    pairs = ("map", {"kvlistValue": inner}), ("nan", {"doubleValue": "NaN"}), ("new", {"unknownValue": 1})
    editor.api.post(URL, export(*pairs, unknownField=1))
    assert Span.objects.get().attributes == {"map": {"a": [False, None]}, "nan": "NaN", "new": None}


@pytest.mark.parametrize(
    ("key", "text"),
    [("input.value", "a\x00b"), ("input.value", "a\ud800b"), ("gen_ai.input.messages", json.dumps(["a\x00b"]))],
)
def test_unstorable_characters_are_replaced_and_flagged(editor, key, text):
    body = json.dumps(export((key, {"stringValue": text})))
    assert editor.api.post(URL, body, content_type="application/json").status_code == 200
    assert Span.objects.values_list("input_preview", "repaired").get() == ("a\ufffdb", True)


def test_a_bad_span_is_rejected_and_the_others_are_stored(editor):
    request = export()
    request["resourceSpans"] += export(traceId="W47/95gDgQPSabYzgT/GDA==")["resourceSpans"]
    partial = editor.api.post(URL, request).json()["partialSuccess"]
    assert partial["rejectedSpans"] == "1"
    assert "hex, not base64" in partial["errorMessage"]
    assert Span.objects.count() == 1


@pytest.mark.parametrize(("content_type", "reply"), [("application/json", b"{}"), ("application/x-protobuf", b"")])
@pytest.mark.parametrize("url", [URL, URL + "/"])
def test_an_empty_request_succeeds_in_its_own_encoding(editor, content_type, reply, url):
    answer = editor.client.generic("POST", url, CONTENT_TYPE=content_type, HTTP_AUTHORIZATION=f"Bearer {editor.key}")
    assert (answer.status_code, answer["Content-Type"], answer.content) == (200, content_type, reply)


def test_broken_protobuf_is_explained_in_protobuf(editor):
    reply = editor.api.post(URL, b"\xff\xff", content_type="application/x-protobuf")
    assert reply.status_code == 400
    assert "not an OTLP export request" in Status.FromString(reply.content).message


@pytest.mark.parametrize(
    ("body", "encoding", "status", "cause"),
    [
        (b'{"resourceSpans": 3}', "identity", 400, "resourceSpans must be a list"),
        (b"[" * 900, "identity", 400, "not an OTLP"),
        (b"{}", "gzip", 400, "not valid gzip"),
        (gzip.compress(b"{}")[:-4], "gzip", 400, "not valid gzip"),
        (gzip.compress(b" " * 2000), "gzip", 413, "once it is unpacked"),
        (zlib.compress(b"{}")[:-4], "deflate", 400, "not valid deflate"),
        (zlib.compress(b" " * 2000), "deflate", 413, "once it is unpacked"),
        (b"{}", "br", 415, "must be gzip"),
    ],
    ids=range(8),
)
def test_a_refusal_names_its_cause(editor, monkeypatch, body, encoding, status, cause):
    monkeypatch.setattr(intake, "MAX_BYTES", 1000)
    reply = editor.api.post(URL, body, content_type="application/json", headers={"Content-Encoding": encoding})
    assert reply.status_code == status
    assert cause in reply.json()["message"]


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["role", "parts", "content", "type", "text", "tool_calls", "values"]), inner)
    ),
    max_leaves=8,
)


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    field=st.sampled_from(["name", "status", "events", "links", "parentSpanId", "endTimeUnixNano", "x", "x", "x", "x"]),
    key=st.sampled_from(["gen_ai.input.messages", "gen_ai.output.messages", "output.value", "llm.token_count.prompt"]),
    value=ANY_JSON,
)
def test_no_json_causes_a_server_error(editor, field, key, value):
    Span.objects.all().delete()
    Run.objects.all().delete()
    body = json.dumps(export((key, {"stringValue": json.dumps(value)}), **{field: value}))
    assert editor.api.post(URL, body, content_type="application/json").status_code in (200, 400)
    for stored in Span.objects.all():
        assert editor.client.get(stored.get_absolute_url()).status_code == 200


def test_only_editors_and_applications_may_send(editor, viewer):
    application = APIClient(headers={"Authorization": f"Bearer {create_key('app', 'application', actor=editor.actor)}"})
    statuses = [client.post(URL, export()).status_code for client in (APIClient(), viewer.api, application, editor.api)]
    assert statuses == [401, 403, 200, 200]
    assert application.get(TRACE).status_code == 403


def test_projects_keep_the_same_trace_id_apart(editor, outsider):
    send(editor, span(1, name="ours"))
    assert outsider.api.get(TRACE).status_code == 404
    send(outsider, span(1, name="theirs"))
    assert [member.api.get(TRACE).json()["name"] for member in (editor, outsider)] == ["ours", "theirs"]


def test_a_database_fault_asks_for_a_retry_and_stores_nothing(editor):
    def fail(execute, sql, *arguments):
        if "UPDATE traces_run" in sql:
            raise OperationalError("the connection was lost")
        return execute(sql, *arguments)

    with connection.execute_wrapper(fail):
        reply = editor.api.post(URL, export())
    assert (reply.status_code, reply["Retry-After"], Span.objects.count(), Run.objects.count()) == (503, "1", 0, 0)


def test_a_late_root_moves_its_run_to_its_own_conversation(editor):
    send(editor, span(2, 1, said("inner", "inner", session_id="inner")))
    send(editor, span(1, 0, said("Hello", "Hi", session_id="outer"), end=3))
    conversation = Conversation.objects.get()
    assert (conversation.name, conversation.span_count, conversation.output_preview) == ("outer", 2, "Hi")


@pytest.mark.parametrize(
    ("provider", "model"),
    [
        ("x_ai", "grok-3"),
        ("gcp.gen_ai", "gemini-2.5-flash"),
        ("azure.ai.inference", "gpt-4o"),
        ("az.ai.inference", "o3"),
    ],
)
def test_a_provider_is_priced_under_the_conventions_name_for_it(editor, provider, model):
    send(editor, span(1, 0, call(1000, 10, model) | {"gen_ai.provider.name": provider}))
    assert Span.objects.get().cost > 0


def test_cost_is_the_spans_then_the_admins_then_the_published_one(editor, project):
    provider = Provider.objects.create(project=project, name="local")
    Price.objects.create(provider=provider, model="ours", input=2, cached_input=0.5, output=0)
    cached = {"llm.token_count.prompt_details.cache_read": 800}
    calls = [
        call(1000, 0, "ours") | {"llm.cost.total": 3},
        call(1000, 0, "ours") | cached,
        call(200, 0, "ours") | cached,
        call(1000, 0) | {"llm.system": "openai"},
        call(1000, 0) | {"llm.system": "ollama"},
    ]
    send(editor, *(span(number, 0, attributes) for number, attributes in enumerate(calls, 1)))
    costs = list(Span.objects.order_by("span_id").values_list("cost", flat=True))
    assert costs == pytest.approx([3, 0.0008, 0.0008, 0.00015, None])


def test_the_number_of_queries_does_not_grow_with_a_request(editor, django_assert_num_queries):
    send(editor, span(2, 1))
    with django_assert_num_queries(13):
        send(editor, *(span(1, 0, {"session.id": trace % 5}, trace=trace) for trace in range(1, 60)))


def test_requests_at_once_store_and_announce_each_span_once(transactional_db, editor, monkeypatch):
    heard = []
    listener = Listener()
    listener.arrived = lambda project_id, ids: heard.extend(ids)
    monkeypatch.setattr("traces.actions.intake.LISTENERS", [*LISTENERS, listener])

    def request(number):
        traces = range(1, 21) if number % 2 else range(20, 0, -1)
        own = number // 2 + 1  # two requests bring each span
        try:
            send(editor, *(span(own, own > 1, call(own, 0) | {"session.id": t % 3}, trace=t) for t in traces))
        finally:
            connection.close()

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(request, range(16)))
    assert sorted(heard) == sorted(Span.objects.values_list("pk", flat=True))
    assert set(Run.objects.values_list("span_count", "tokens", "name")) == {(8, sum(range(2, 9)), "span 1")}
    assert sorted(Conversation.objects.values_list("span_count", flat=True)) == [48, 56, 56]
