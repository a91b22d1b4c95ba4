import pytest
from asgiref.sync import async_to_sync
from django.core.handlers.exception import convert_exception_to_response
from django.core.handlers.wsgi import WSGIRequest
from django.http import HttpResponse

from evalsite.server.threads import OnThreads

HALF = {"type": "http.request", "body": b"text=Never", "more_body": True}


@pytest.mark.parametrize("framing", [(b"content-length", b"15"), (b"transfer-encoding", b"chunked")])
@pytest.mark.parametrize(
    ("rest", "taken"),
    [({"type": "http.request", "body": b"+mind"}, ["Never mind"]), ({"type": "http.disconnect"}, [])],
)
def test_a_view_gets_a_whole_body_or_none(framing, rest, taken):
    seen, messages = [], [HALF, rest]

    @convert_exception_to_response
    def view(request):
        seen.append(request.POST["text"])
        return HttpResponse()

    def wsgi(environ, start_response):
        start_response(f"{view(WSGIRequest(environ)).status_code} Done", [])
        return []

    async def receive():
        return messages.pop(0)

    async def send(message):
        pass

    headers = [framing, (b"content-type", b"application/x-www-form-urlencoded")]
    scope = {"method": "POST", "path": "/", "query_string": b"", "http_version": "1.1", "headers": headers}
    async_to_sync(OnThreads(wsgi))(scope, receive, send)
    assert seen == taken
