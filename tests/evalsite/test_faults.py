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


def test_a_browser_is_refused_with_a_page_and_a_program_with_json(client):
    cause = "The address holds a NUL character."
    assert client.get("/?q=%00").json() == {"detail": cause}
    for headers in ({"Accept": "text/html,*/*;q=0.8"}, {"HX-Request": "true"}):
        page = client.get("/?q=%00", headers=headers)
        assert (page.status_code, f'<p id="cause">{cause}</p>' in page.text) == (400, True)


def test_a_member_who_is_refused_keeps_the_projects_sidebar(viewer, outsider):
    replies = [member.client.get("/p/support/providers/add/") for member in (viewer, outsider)]
    seen = [(reply.status_code, "/p/support/datasets/" in reply.text) for reply in replies]
    assert seen == [
        (403, True),
        (404, False),
    ]
