import psycopg
import pytest
from django.db import connection


@pytest.mark.parametrize(
    ("cause", "status"),
    [(psycopg.OperationalError, 503), (psycopg.errors.AdminShutdown, 503), (psycopg.errors.ProgramLimitExceeded, 500)],
)
def test_only_a_fault_that_will_pass_asks_to_be_tried_again(viewer, cause, status):
    def refuse(*_):
        with connection.wrap_database_errors:
            raise cause

    viewer.api.raise_request_exception = viewer.client.raise_request_exception = False
    with connection.execute_wrapper(refuse):
        replies = [viewer.api.get("/api/v1/experiments"), viewer.client.get("/")]
    assert [(reply.status_code, "Retry-After" in reply) for reply in replies] == [(status, status == 503)] * 2
