"""Requests that leave nothing behind, each with what it would have written."""

import asyncio
import json
import re
from copy import deepcopy
from typing import NamedTuple

from asgiref.sync import sync_to_async
from asgiref.testing import ApplicationCommunicator
from django.db import connection, connections, transaction
from django.test import Client

from evalsite.asgi import application

# A comparison is stored the first time that anyone looks at it.
WRITE = re.compile(r'\s*(?:INSERT INTO|UPDATE|DELETE FROM) (?!"(?:experiments_comparison|django_session)")')


class Outcome(NamedTuple):
    status: int
    text: str = ""
    wrote: bool = False
    turned_away: bool = False  # to the sign-in page, or to the admin's front page


class Caller:
    """With a session for pages and a key for the API. `samples` are the ids that it puts into addresses."""

    def __init__(self, name, samples, session=None, key=None):
        self.name, self.samples = name, samples
        self.cookies = deepcopy((session or Client()).cookies)
        self.headers = {"Authorization": f"Bearer {key}"} if key else {}
        self.client = Client(raise_request_exception=False)

    def ask(self, method, url, body=""):
        """A text is sent as a form, and anything else as JSON."""
        statements = []

        def note(execute, sql, *rest):
            statements.append(sql)
            return execute(sql, *rest)

        kind = "application/x-www-form-urlencoded" if isinstance(body, str) else "application/json"
        data = "" if method == "GET" else body if isinstance(body, str) else json.dumps(body)
        self.client.cookies = deepcopy(self.cookies)
        with transaction.atomic(), connection.execute_wrapper(note):
            response = self.client.generic(method, url, data, kind, headers=self.headers)
            text = response.getvalue().decode(errors="replace")
            transaction.set_rollback(True)
        turned_away = bool(re.match(r"/sign-in/\?next|/admin/(login/|$)", response.get("Location", "")))
        return Outcome(response.status_code, text, any(WRITE.match(str(sql)) for sql in statements), turned_away)

    def connect(self, path, origin="http://testserver"):
        cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in self.cookies.items())
        headers = {"host": "testserver", "origin": origin, "cookie": cookie} | self.headers
        pairs = [(name.lower().encode(), value.encode()) for name, value in headers.items()]
        return asyncio.run(_handshake({"type": "websocket", "path": path, "headers": pairs, "query_string": b""}))


async def _handshake(scope):
    socket = ApplicationCommunicator(application, scope)
    await socket.send_input({"type": "websocket.connect"})
    reply = await socket.receive_output(30)
    await socket.send_input({"type": "websocket.disconnect", "code": 1000})
    await socket.wait(30)
    await sync_to_async(connections.close_all)()
    return Outcome(101 if reply["type"] == "websocket.accept" else 403)
