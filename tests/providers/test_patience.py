import random

import pytest

from providers.caller import Caller
from providers.failures import Cause
from tests.providers.calling import Job
from tests.providers.simulation import Endpoint, error, run_job, simulate


def test_one_call_to_a_broken_endpoint_ends_after_eight_attempts(provider, monkeypatch):
    endpoint = Endpoint(monkeypatch, lambda now, chat: error(Cause.FAULT))
    errors, seconds = run_job(provider, 1, 1)
    assert (len(errors), endpoint.requests) == (1, 8)
    assert seconds < 17


@pytest.mark.parametrize("at_once", [1, 64])
@pytest.mark.parametrize("cause", [Cause.FAULT, Cause.UNAVAILABLE, Cause.TIMEOUT])
def test_a_large_run_against_a_broken_endpoint_ends_soon(provider, monkeypatch, at_once, cause):
    endpoint = Endpoint(monkeypatch, lambda now, chat: error(cause))
    errors, seconds = run_job(provider, 5000, at_once)
    assert (len(errors), len(set(errors))) == (5000, 1)
    assert seconds < 60
    assert endpoint.requests < 800


def test_occasional_faults_lose_no_call(provider, monkeypatch):
    Endpoint(monkeypatch, lambda now, chat: error(Cause.FAULT) if random.random() < 0.05 else None)
    assert run_job(provider, 10_000, 64)[0] == []


@pytest.mark.parametrize("at_once", [1, 8])
@pytest.mark.parametrize("first", [0, 50])
def test_rows_that_always_fail_do_not_take_the_others_with_them(provider, monkeypatch, at_once, first):
    poisoned = {str(number) for number in range(first, first + 40)}
    Endpoint(monkeypatch, lambda now, chat: error(Cause.FAULT) if chat.messages[0]["content"] in poisoned else None)
    assert len(run_job(provider, 200, at_once)[0]) == 40


@pytest.mark.parametrize(("cause", "seconds"), [(Cause.UNREACHABLE, 35), (Cause.UNAVAILABLE, 35), (Cause.FAULT, 10)])
def test_a_brief_outage_is_ridden_out(provider, monkeypatch, cause, seconds):
    Endpoint(monkeypatch, lambda now, chat: error(cause) if 1 < now < 1 + seconds else None)
    assert run_job(provider, 2000, 64)[0] == []


def test_an_outage_that_lasts_ends_the_run(provider, monkeypatch):
    Endpoint(monkeypatch, lambda now, chat: error(Cause.UNREACHABLE) if now > 1 else None)
    errors, seconds = run_job(provider, 5000, 8)
    assert len(errors) > 4900
    assert seconds < 60


def test_a_wait_that_is_asked_for_is_kept(provider, monkeypatch):
    endpoint = Endpoint(monkeypatch, lambda now, chat: error(Cause.UNAVAILABLE, 30) if now < 30 else None)
    assert (run_job(provider, 1, 1)[0], endpoint.requests) == ([], 2)


@pytest.mark.parametrize(("denied", "errored"), [("0", 10), ("5", 1)])
def test_a_denial_stops_the_run_only_if_nothing_has_been_answered(provider, monkeypatch, denied, errored):
    Endpoint(monkeypatch, lambda now, chat: error(Cause.DENIED) if chat.messages[0]["content"] == denied else None)
    assert len(run_job(provider, 10, 1)[0]) == errored


def test_a_worker_that_takes_over_in_an_outage_rides_it_out(provider, monkeypatch):
    Endpoint(monkeypatch, lambda now, chat: error(Cause.UNREACHABLE) if now < 35 else None)
    job = Job(provider)
    job.caller = Caller(job.context, [provider], were_up=[str(provider.pk)])
    assert simulate(job.ask())[0].text == "OK"
