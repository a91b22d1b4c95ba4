import asyncio
import random

import pytest

from jobs.context import Commons, Context
from providers.caller import Caller
from providers.failures import Cause
from tests.providers.calling import Job
from tests.providers.simulation import Endpoint, error, limiter, run_job, simulate


@pytest.mark.parametrize("pumps", [1, 2])
@pytest.mark.parametrize("hint", [1, None])
def test_a_rate_limit_is_found_and_kept_in_use(provider, monkeypatch, pumps, hint):
    endpoint = Endpoint(monkeypatch, limiter(50, burst=50, hint=hint, faults=0.05))
    errors, seconds = run_job(provider, 1000, 64, pumps)
    assert errors == []
    assert seconds < 1.15 * (1000 / 0.95 - 50) / 50
    assert endpoint.requests < 1250


@pytest.mark.parametrize("hint", [1, None])
def test_a_limiter_with_a_tiny_burst_is_not_hammered(provider, monkeypatch, hint):
    endpoint = Endpoint(monkeypatch, limiter(50, burst=2, hint=hint))
    errors, seconds = run_job(provider, 1000, 64, pumps=2)
    assert errors == []
    assert seconds < 1.6 * 1000 / 50
    assert endpoint.requests < 1300


def test_a_shut_window_is_waited_for(provider, monkeypatch):
    endpoint = Endpoint(monkeypatch, lambda now, chat: error(Cause.THROTTLED, 50 - now) if now < 50 else None)
    errors, seconds = run_job(provider, 100, 10)
    assert (errors, endpoint.requests) == ([], 110)
    assert seconds < 65


def test_throttling_uses_no_retry(provider, monkeypatch):
    endpoint = Endpoint(monkeypatch, lambda now, chat: error(Cause.THROTTLED, 0.1) if endpoint.requests <= 30 else None)
    assert run_job(provider, 1, 1)[0] == []


def test_endless_throttling_ends_with_one_message(provider, monkeypatch):
    endpoint = Endpoint(monkeypatch, lambda now, chat: error(Cause.THROTTLED))
    errors, seconds = run_job(provider, 1000, 64)
    assert errors == ["Provider “local” let no request through its rate limit for 3 minutes. Try again later."] * 1000
    assert seconds < 210
    assert endpoint.requests < 200


def test_jobs_share_the_pace_and_take_turns(provider, monkeypatch):
    Endpoint(monkeypatch, limiter(2, burst=2, hint=1))
    large, small = Job(provider), Job(provider)
    small.context = Context(large.context.commons, job_id=2)
    small.caller = Caller(small.context, [provider])

    async def beside_a_large_run():
        running = asyncio.create_task(large.ask_many(200, 200))
        await asyncio.sleep(10)
        began, asking = asyncio.get_running_loop().time(), asyncio.create_task(small.ask())
        await asyncio.sleep(0.001)
        shown = small.context.waiting
        await asking
        waited = asyncio.get_running_loop().time() - began
        await running
        return shown, waited

    (shown, waited), _ = simulate(beside_a_large_run())
    assert shown == "Provider “local” is limiting the rate, so calls are spaced out."
    assert waited < 6
    assert large.context.waiting == small.context.waiting == ""


def test_cancelled_calls_leave_nothing_held(provider, monkeypatch):
    Endpoint(monkeypatch, limiter(1, burst=1, hint=1))
    provider.max_concurrency = 3
    job = Job(provider, Commons())

    async def cancel_then_ask():
        running = asyncio.create_task(job.ask_many(20, 20))
        await asyncio.sleep(3.3)
        running.cancel()
        await asyncio.wait([running])
        await asyncio.sleep(0)
        return job.context.waiting, (await asyncio.wait_for(job.ask(), 10)).text

    assert simulate(cancel_then_ask())[0] == ("", "OK")
    assert job.context.commons.gates[f"provider:{provider.pk}"].inside == 0


@pytest.mark.parametrize("hint", [1, None])
def test_refusals_that_no_rate_would_avoid_do_not_bring_a_run_to_a_crawl(provider, monkeypatch, hint):
    Endpoint(monkeypatch, lambda now, chat: error(Cause.THROTTLED, hint) if random.random() < 1 / 3 else None)
    errors, seconds = run_job(provider, 2000, 64)
    assert errors == []
    assert 2000 / seconds > 12


def test_a_limit_that_falls_is_followed_down(provider, monkeypatch):
    wide, narrow = limiter(50, burst=50, hint=1), limiter(10, burst=10, hint=1)
    endpoint = Endpoint(monkeypatch, lambda now, chat: (wide if now < 10 else narrow)(now, chat))
    assert run_job(provider, 1000, 64)[0] == []
    assert endpoint.requests < 1300
