import asyncio
import json

import pytest
from django.core.exceptions import ValidationError

from agents.actions.services import delete_service, update_service
from agents.models import Service
from history.models import AuditEntry
from tests.agents.support import ask, calls_once, performed, published, run, step
from tests.support.receiver import Receiver
from traces.spans import is_trial

pytestmark = pytest.mark.usefixtures("impatient")


def replying(body, status=200, **headers):
    return status, headers, json.dumps(body).encode()


@pytest.fixture
def agent(editor, provider, mock, service):
    mock.answer = calls_once("order", {"id": "7"})
    tool = {"name": "order", "kind": "service", "service": "orders"}
    return published(editor.actor, step("find", "x", tools=["order"]), tools=[tool])


def test_a_column_is_sent_the_inputs_and_its_whole_reply_is_taken(service, receiver):
    call = {"function": {"name": "refund", "arguments": {"order": 7}}}
    reply = {"output": "Done", "tool_calls": [call], "cost": 1, "tokens": 90, "metadata": {"context": "a"}, "more": 1}
    receiver.replies = [replying(reply)]
    outcome = ask(service, question="Refund?")
    [(headers, _)], [span] = receiver.received, outcome.spans
    assert receiver.bodies == [{"inputs": {"question": "Refund?"}}]
    assert headers["Authorization"] == "Bearer s3cret-token"
    assert headers["traceparent"] == f"00-{outcome.trace_id}-{span.span_id}-01"
    assert is_trial(outcome.trace_id)
    assert (outcome.output, outcome.cost, outcome.tokens, outcome.metadata) == ("Done", 1, 90, {"context": "a"})
    assert outcome.tool_calls[0]["function"] == {"name": "refund", "arguments": '{"order": 7}'}


def test_a_trace_of_its_own_takes_the_place_of_ours(service, receiver):
    receiver.replies = [replying({"output": {"a": 1}, "agent_run_id": "ab" * 16})]
    outcome = ask(service)
    assert (outcome.output, outcome.trace_id, outcome.spans, outcome.cost) == ('{"a": 1}', "ab" * 16, [], None)


@pytest.mark.parametrize(
    ("body", "said"),
    [
        (b"ok", "did not reply with JSON. It said: ok"),
        (b"[]", "As for the reply: This must be an object."),
        (b'{"answer": "x"}', "As for “output”: This field is required."),
        (b'{"output": "x", "cost": -1}', "As for “cost”"),
        (b'{"output": "x", "tool_calls": [{}]}', "As for “tool_calls[0].function”"),
    ],
)
def test_a_reply_that_cannot_be_used_is_an_error_that_says_why(service, receiver, body, said):
    receiver.replies = [(200, {}, body)]
    assert said in ask(service).error
    assert len(receiver.received) == 1


def test_a_passing_fault_is_retried_under_one_key(service, receiver):
    receiver.replies = [replying("", 500), replying("", 429, **{"retry-after": "0.01"}), replying({"output": "x"})]
    assert ask(service).output == "x"
    assert len({headers["Idempotency-Key"] for headers, _ in receiver.received}) == 1


def test_retries_are_bounded(service, receiver):
    receiver.replies = [replying("Broken", 500)] * 20
    assert ask(service).error == 'Service “orders” answered 500. It said: "Broken"'
    assert len(receiver.received) == 8


def test_a_redirect_is_not_followed(service, receiver):
    receiver.replies = [replying("", 307, location=receiver.url)]
    assert "redirects are not followed" in ask(service).error
    assert len(receiver.received) == 1


def test_a_refused_secret_is_not_quoted_nor_sent_again(service, receiver):
    receiver.replies = [replying("s3cret-token is wrong", 401)]

    async def twice(runner, _):
        return [(await runner.ask(service, {})).error for _ in range(2)]

    assert performed(twice, services=[service]) == ['Service “orders” answered 401. It said: "[the key] is wrong"'] * 2
    assert len(receiver.received) == 1


def test_the_cap_holds(admin, mock, service):
    mock.answer = lambda request: asyncio.sleep(0.02, {"output": "x"})
    service = update_service(service, url=f"{mock.url}/messages", secret="", max_concurrency=2, actor=admin.actor)
    outcomes = performed(lambda runner, _: asyncio.gather(*(runner.ask(service, {}) for _ in range(6))), [], [service])
    assert ([outcome.output for outcome in outcomes], mock.peak_in_flight) == (["x"] * 6, 2)


def test_a_tool_is_sent_its_arguments_and_the_model_its_reply(agent, receiver):
    receiver.replies = [replying({"status": "shipped"})]
    assert run(agent).output == '{"status": "shipped"}'
    assert receiver.bodies == [{"id": "7"}]


def test_the_model_is_never_given_the_secret(agent, receiver):
    receiver.replies = [replying({"you sent": "Bearer s3cret-token"})]
    assert run(agent).output == '{"you sent": "[the key]"}'


@pytest.mark.parametrize("status", [404, 500, 504])
def test_a_tool_that_may_have_acted_is_not_called_again(agent, receiver, status):
    receiver.replies = [replying("No such order", status)]
    assert run(agent).output == f'Error: Service “orders” answered {status}. It said: "No such order"'
    assert len(receiver.received) == 1


def test_a_tool_that_is_down_fails_the_run_and_not_the_answer(admin, agent, service):
    with Receiver() as closed:
        update_service(service, url=closed.url, secret="", actor=admin.actor)
    outcome = run(agent)
    assert outcome.error.startswith("Step “find”: Service “orders” cannot be reached")
    assert (outcome.output, outcome.tokens) == ("", 48)


def test_the_secret_is_stored_encrypted_and_never_shown(admin, service):
    shown = [admin.api.get("/api/v1/services").content, admin.client.get(f"{service.get_absolute_url()}edit/").content]
    assert "s3cret-token" not in str([*shown, *Service.objects.values(), *AuditEntry.objects.values()])
    assert admin.api.get("/api/v1/services/orders").json()["has_secret"]


def test_a_new_url_asks_for_the_secret_again(admin, service):
    refused = admin.api.patch("/api/v1/services/orders", {"url": f"{service.url}/other"})
    assert refused.status_code == 400
    assert "enter the secret again" in refused.text
    assert admin.api.patch("/api/v1/services/orders", {"url": service.url, "name": "shop"}).json()["has_secret"]


@pytest.mark.parametrize(
    "wrong",
    [
        {"url": "ftp://localhost/answer"},
        {"url": "http://me:pass@localhost/"},
        {"url": "http://localhost/?key=1"},
        {"header": "Host"},
        {"header": "X Key"},
        {"secret": "two\nlines"},
        {"timeout_seconds": 0},
    ],
)
def test_wrong_settings_are_refused_by_name(admin, service, wrong):
    with pytest.raises(ValidationError) as refusal:
        update_service(service, **wrong, actor=admin.actor)
    assert refusal.value.message_dict.keys() == wrong.keys()


def test_a_service_that_a_version_calls_stays(admin, agent, service):
    with pytest.raises(ValidationError, match="has been used"):
        delete_service(service, actor=admin.actor)


def test_an_unused_service_can_be_deleted(admin, service):
    assert admin.api.delete("/api/v1/services/orders").status_code == 204
    assert not Service.objects.exists()


def test_its_page_tries_it(editor, service, receiver):
    receiver.replies = [replying({"output": "On its way"})]
    assert "On its way" in editor.client.post(service.get_absolute_url(), {"inputs": '{"q": 1}'}).text
    assert receiver.bodies == [{"inputs": {"q": 1}}]
