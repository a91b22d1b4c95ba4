from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from evals.results import Subject, Verdict
from evals.scoring import resolve
from evals.trial import try_out
from providers.actions import update_provider
from tests.support.provider import Answer


@pytest.mark.django_db(transaction=True)
def test_a_test_keeps_to_the_providers_cap(admin, provider, mock):
    update_provider(provider, max_concurrency=1, actor=admin.actor)
    mock.answer = lambda _: Answer('{"score": 1}', delay=0.2)
    judge = {"check": "judge", "provider": "local", "model": "m", "rubric": "Polite?"}
    scoring = resolve(admin.actor.project, judge, None)

    def verdict(output):
        try:
            return try_out(scoring, Subject(output, "Hi", "Hello"), actor=admin.actor).verdict
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as threads:
        assert list(threads.map(verdict, "abc")) == [Verdict.PASSED] * 3
    assert mock.peak_in_flight == 1
