"""Calls over real HTTP."""

import asyncio
import time
from email.utils import formatdate

import pytest
from cryptography.fernet import Fernet

from providers import network
from providers.actions import create_recorded_provider, update_provider
from providers.chat import Reply
from providers.encryption import encrypt
from tests.providers.calling import Job, ask, ask_many, question
from tests.support.provider import Answer, completion, failure

KEY = "sk-very-secret-0123456789"


@pytest.fixture
def hasty(monkeypatch):
    monkeypatch.setattr("providers.patience.BACKOFF", (0.01,) * 7)


def in_turn(*answers):
    remaining = iter(answers)
    return lambda request: next(remaining)


def test_a_call_gives_the_answer_with_its_tokens_and_uses_no_database(provider, mock, django_assert_num_queries):
    job = Job(provider)
    with django_assert_num_queries(0):
        reply = job.run(job.ask())
    assert (reply.text, reply.finish_reason) == ("The answer is 5.", "stop")
    assert (reply.input_tokens, reply.output_tokens, reply.cost) == (40, 8, None)


def test_only_what_is_set_is_sent(provider, mock):
    ask(provider, question("Hi \ud800", temperature=None, seed=0))
    assert mock.requests == [{"model": "strong", "messages": [{"role": "user", "content": "Hi \ud800"}], "seed": 0}]
    assert "Authorization" not in mock.headers[0]


def test_a_refused_setting_shows_the_providers_message_and_is_not_retried(provider, mock):
    mock.answer = lambda request: failure(400, "'temperature' is not supported with this model.", param="temperature")
    assert (
        ask_many(provider, 3, 1)
        == ["Provider “local” refused the request (HTTP 400). It said: 'temperature' is not supported with this model."]
        * 3
    )
    assert len(mock.requests) == 3


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        (failure(401, "Incorrect API key provided: sk-ve***89"), "refused the API key"),
        (failure(404, "The model `strong` does not exist", code="model_not_found"), "has no model “strong”"),
        (failure(429, type="insufficient_quota"), "has no quota or credit left"),
        (failure(429, headers={"retry-after": "3600"}), "asks for a wait of over 2 minutes"),
        (failure(429, headers={"retry-after": formatdate(time.time() + 86400)}), "asks for a wait of over 2 minutes"),
        (Answer(b"", 307, {"location": "/v1/chat/completions"}), "redirects elsewhere"),
    ],
)
def test_a_fault_of_the_set_up_is_told_once_and_stops_the_requests(provider, mock, answer, words):
    mock.answer = lambda request: answer
    [message] = set(ask_many(provider, 200, 4))
    assert message.startswith(f"Provider “local” {words}")
    assert len(mock.requests) <= 4


def test_an_unknown_model_does_not_stop_another(provider, mock):
    mock.answer = lambda request: failure(404, code="model_not_found") if request["model"] == "typo" else "Fine"
    job = Job(provider)

    async def both():
        return await job.ask(question(model="typo")), await job.ask()

    refusal, reply = job.run(both())
    assert "has no model “typo”" in refusal
    assert reply.text == "Fine"


def test_a_dead_endpoint_gets_one_message(provider, mock):
    mock.stop()
    [message] = set(ask_many(provider, 500, 16))
    assert message.startswith(f"Provider “local” cannot be reached at {mock.url[:-3]}: nothing accepts connections")


def test_a_restart_of_the_endpoint_is_ridden_out(provider, mock):
    job = Job(provider)

    async def across_a_restart():
        await job.ask()
        mock.stop()
        asking = asyncio.create_task(job.ask())
        await asyncio.sleep(2.5)
        shown = job.context.waiting
        mock.start()
        return shown, (await asking).text

    assert job.run(across_a_restart()) == ("Provider “local” is failing. Trying again.", "The answer is 5.")


def test_https_to_a_plain_server_is_explained(provider, mock, monkeypatch):
    monkeypatch.setattr("providers.patience.FIRST_CONTACT_SECONDS", 0)
    provider.base_url = mock.url.replace("http", "https")
    assert "no secure connection could be made" in ask(provider)


def test_latency_is_that_of_the_request_that_succeeded(provider, mock):
    mock.answer = in_turn(failure(429, headers={"retry-after-ms": "1000", "retry-after": "500"}), Answer(delay=0.05))
    began = time.monotonic()
    reply = ask(provider)
    assert 50 <= reply.latency_ms <= (time.monotonic() - began - 1) * 1000


@pytest.mark.parametrize(("status", "advice", "requests"), [(500, "false", 1), (400, "true", 8), (500, "", 8)])
def test_the_providers_advice_on_retrying_is_taken(provider, mock, hasty, status, advice, requests):
    mock.answer = lambda request: failure(status, headers={"x-should-retry": advice})
    assert f"HTTP {status}" in ask(provider)
    assert len(mock.requests) == requests


@pytest.mark.parametrize("body", [b"", b"<html>Hello</html>", b'{"choices": [', b"[" * 100_000, b"\xff\xfe"])
def test_a_broken_reply_is_tried_again(provider, mock, hasty, body):
    mock.answer = in_turn(Answer(body), "Fine")
    assert ask(provider).text == "Fine"


def test_text_that_cannot_be_stored_still_arrives(provider, mock):
    mock.answer = lambda request: completion("a\x00b\ud800")
    assert ask(provider).text == "a\x00b\ud800"


def test_the_cap_holds(provider, mock):
    provider.max_concurrency = 3
    mock.answer = lambda request: Answer(delay=0.05)
    ask_many(provider, 12, 12)
    assert mock.peak_in_flight == 3


def test_connections_are_not_limited(provider, mock):
    crowd = asyncio.Barrier(150)

    async def once_all_are_here(request):
        await asyncio.wait_for(crowd.wait(), 20)
        return "OK"

    mock.answer = once_all_are_here
    ask_many(provider, 150, 150)
    assert mock.peak_in_flight == 150


def endless(piece, pause):
    async def pieces():
        while True:
            yield piece
            await asyncio.sleep(pause)

    return lambda request: Answer(pieces())


def test_an_endless_reply_is_cut_off(provider, mock):
    mock.answer = endless(b" " * 2**20, 0)
    assert ask(provider) == "Provider “local” sent a reply of more than 16 MB."


def test_a_trickling_reply_runs_out_of_time(provider, mock, hasty):
    provider.timeout_seconds = 0.3
    mock.answer = endless(b" ", 0.02)
    assert ask(provider) == "Provider “local” did not answer within 0.3 seconds."
    assert len(mock.requests) == 2


@pytest.mark.parametrize("padding", [0, 390])
def test_the_key_is_sent_and_never_quoted(provider, mock, admin, padding):
    provider = update_provider(provider, api_key=KEY, actor=admin.actor)
    mock.answer = lambda request: failure(400, "x" * padding + KEY)
    message = ask(provider)
    assert mock.headers[0]["Authorization"] == f"Bearer {KEY}"
    assert "[the key]" in message
    assert KEY[:6] not in message


def test_a_key_that_cannot_be_decrypted_is_explained(provider, mock, settings):
    provider.encrypted_key = encrypt(KEY)
    settings.ENCRYPTION_KEY = Fernet.generate_key()
    assert "must enter it again" in ask(provider)
    assert mock.requests == []


def test_a_proxy_in_the_environment_is_used(provider, mock, monkeypatch):
    monkeypatch.setenv("http_proxy", mock.url.removesuffix("/v1"))
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setattr(network, "is_loopback", lambda host: False)
    provider.base_url = f"http://localhost:{mock.port}/v1"
    proxies, make = [], network.Transport
    monkeypatch.setattr(network, "Transport", lambda **how: proxies.append(str(how["proxy"].url)) or make(**how))
    assert ask(provider).text == "The answer is 5."
    assert proxies == [mock.url.removesuffix("/v1")]


def test_recorded_answers_are_given_only_to_their_own_request(admin):
    recorded = Reply("Five", input_tokens=9, output_tokens=1, latency_ms=812.5)
    replies = {question(seed=1, temperature=0).fingerprint: recorded}
    provider = create_recorded_provider("sample", "strong", replies, actor=admin.actor)
    assert ask(provider, question(temperature=0, seed=1)) == recorded
    assert "add a real provider" in ask(provider, question(temperature=1, seed=1))
