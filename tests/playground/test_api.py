from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from jobs.models import Pump
from providers.actions import create_recorded_provider, update_provider
from providers.chat import Reply
from tests.experiments.factories import finished, make_sums, start
from tests.providers.calling import question
from tests.support.provider import Answer, failure
from tests.support.pumps import eventually

pytestmark = pytest.mark.django_db(transaction=True)


def ask(member, **body):
    asked = {"provider": "local", "model": "strong", "messages": [{"role": "user", "content": "What is {{sum}}?"}]}

    def post():  # browser tests leave an event loop on the main thread
        try:
            return member.api.post("/api/v1/playground/answer", asked | {"variables": {"sum": "2 + 3"}} | body)
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:
        return thread.submit(post).result()


def test_an_answer_comes_with_its_figures(provider, editor):
    reply = ask(editor).json()
    assert (reply["text"], reply["output_tokens"], reply["cost"]) == ("The answer is 5.", 8, None)


@pytest.mark.parametrize("body", [{"variables": {}}, {"messages": []}, {"params": {"stream": True}}, {"model": ""}])
def test_a_bad_question_is_refused_before_any_call(provider, mock, editor, body):
    response = ask(editor, **body)
    assert (response.status_code, list(response.json()), mock.requests) == (400, list(body), [])


def test_a_providers_refusal_is_passed_on(provider, mock, editor):
    mock.answer = lambda _: failure(401)
    response = ask(editor)
    assert (response.status_code, "refused the API key" in response.json()["provider"][0]) == (424, True)


def test_recorded_answers_replay_and_say_so(admin):
    create_recorded_provider("local", "strong", {question().fingerprint: Reply("Five")}, actor=admin.actor)
    reply = ask(admin).json()
    assert (reply["text"], reply["recorded"]) == ("Five", True)


def test_the_providers_cap_holds_across_a_run_and_the_playground(pump, provider, mock, admin):
    update_provider(provider, max_concurrency=2, actor=admin.actor)
    mock.answer = lambda _: Answer(delay=0.1)
    make_sums(admin, 30)
    run = start(admin)
    eventually(lambda: mock.in_flight == 2)
    with ThreadPoolExecutor(2) as threads:
        assert [response.status_code for response in threads.map(ask, [admin] * 2)] == [200, 200]
    finished(admin, run)
    assert (mock.peak_in_flight, Pump.objects.count()) == (2, 1)
