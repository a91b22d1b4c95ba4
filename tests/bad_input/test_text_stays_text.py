"""Hostile text in every field, and then every page, live update, export and message."""

import asyncio
import json
import math
import re
from collections import Counter, deque
from concurrent.futures import ThreadPoolExecutor
from html import unescape
from urllib.parse import parse_qsl, urlencode, urljoin, urlsplit

import pytest
from asgiref.sync import sync_to_async
from asgiref.testing import ApplicationCommunicator
from django.db import connection, connections
from django.http import HttpResponse
from django.template import Context, Template
from django.test import Client
from django.urls import Resolver404, resolve

from datasets.files.writing import DATASET_FORMATS
from evalsite.asgi import application
from evalsite.pages.direction import without_overrides
from providers.models import Provider
from tests.access import table
from tests.bad_input.hostile import BACKWARDS, LINK, MARK, NAME, TEXT, Page, faults_in, formulas_in
from tests.bad_input.planting import plant

TIMES = 5  # for each route, which is enough to reach each kind of experiment, eval and trace


@pytest.fixture
def samples(pump, mock, receiver, admin, settings):
    settings.SENDS_EMAIL, settings.PUBLIC_URL = True, "http://testserver"
    return plant(admin, mock, receiver)


def crawl(admin, samples):
    """From every route, and on along their links. Yields each address with its reply."""
    browser = Client(raise_request_exception=False, headers={"Authorization": f"Bearer {admin.key}"})
    browser.force_login(admin.user)
    ahead = deque(line.url(samples) for line in table.lines() if line.reader != "-" and not line.is_socket)
    seen, visits = set(), Counter()
    while ahead:
        address = urlsplit(url := ahead.popleft())
        try:
            route = resolve(address.path).route
        except Resolver404:
            continue
        names = tuple(sorted(name for name, _ in parse_qsl(address.query)))
        if route.endswith(("export", "export/")) and address.path not in seen:
            ahead += [f"{address.path}?format={name}" for name in DATASET_FORMATS]
            seen.add(address.path)
        elif url in seen or visits[route, names] >= _times(route, names):
            continue
        if route.startswith("admin/") and (names or route.endswith(("history/", "delete/"))):
            continue
        seen.add(url)
        visits[route, names] += 1
        streamed = browser.get(url)
        reply = HttpResponse(streamed.getvalue(), status=streamed.status_code, headers=streamed.headers)
        if reply.get("Content-Type", "").startswith("text/html"):
            ahead += [urljoin(url, link).partition("#")[0] for link in Page(reply.text).links]
        yield url, reply


def _times(route, names):
    """Each cell shows something else: a judge's reason, a provider's error, an agent's steps."""
    if "export" in route or ("/cells/" in route and not names and not route.startswith("api/")):
        return math.inf
    return 1 if route.startswith("admin/") or (names and "compare" not in route) else TIMES


def echoes(admin, samples):
    """A refusal or a search repeats what was typed."""
    typed = dict.fromkeys(["q", "search", "name", "note", "text", "email", "model", "url", "base_url", "rubric"], TEXT)
    for line in table.lines():
        if line.address.startswith("~") and line.reader != "-":
            url = line.url(samples)
            if not line.names_an_object:
                yield f"{url} with a query", admin.client.get(url, typed | {"next": LINK})
            if url.endswith(("/new/", "/add/", "/edit/", "/keys/", "/people/")):
                yield f"POST {url}", admin.client.post(url, typed)


def live_updates(admin, samples):
    cookie = "; ".join(f"{name}={morsel.value}" for name, morsel in admin.client.cookies.items())
    headers = [(b"host", b"testserver"), (b"origin", b"http://testserver"), (b"cookie", cookie.encode())]
    panel = {"provider": Provider.objects.get().pk, "model": NAME, "role": "user", "content": "Hello"}
    form = urlencode({"columns": "columns1"} | {f"columns1-{name}": value for name, value in panel.items()})

    async def parts(path):
        socket = ApplicationCommunicator(
            application, {"type": "websocket", "path": path, "headers": headers, "query_string": b""}
        )
        await socket.send_input({"type": "websocket.connect"})
        assert (await socket.receive_output(30))["type"] == "websocket.accept"
        await socket.send_input({"type": "websocket.receive", "text": form})
        while "status" in (update := json.loads((await socket.receive_output(30))["text"])) and "panel" in update:
            pass  # an answer that is still growing goes into the page as text
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.wait(30)
        await sync_to_async(connections.close_all)()
        return "".join(update.values())

    return {line.address: asyncio.run(parts(line.url(samples))) for line in table.lines() if line.is_socket}


def test_hostile_text_stays_text_everywhere(samples, admin, receiver, mailoutbox):
    def look():
        try:
            return live_updates(admin, samples), dict([*crawl(admin, samples), *echoes(admin, samples)])
        finally:
            connection.close()

    with ThreadPoolExecutor(1) as thread:  # browser tests leave an event loop on the main one
        updates, replies = thread.submit(look).result()
    found = [f"{url}: {fault}" for url, reply in replies.items() for fault in faults_in(reply)]
    found += [f"{url}: broke" for url, reply in replies.items() if reply.status_code >= 500]
    found += [f"{path}: {fault}" for path, html in updates.items() for fault in Page(html).faults]

    assert not found, "\n".join(found)
    assert sum(MARK.encode() in reply.content for reply in replies.values()) > 300
    assert sum(MARK in html for html in updates.values()) >= 3
    assert MARK not in replies["/metrics"].text

    slack = [body for body in receiver.bodies if "type" not in body]
    hooks = [body["data"] for body in receiver.bodies if "type" in body]
    assert {hook["project"] for hook in hooks} == {NAME + BACKWARDS}
    assert len(slack) == len(hooks) == len(mailoutbox) - 1  # one is an invitation
    for body in slack:
        assert BACKWARDS not in body["text"]
        shown = body["blocks"][0]["text"]
        assert (shown["type"], "<" in shown["text"]) == ("plain_text", False)
        assert NAME in unescape(shown["text"])
        assert all(link.startswith("http://testserver/") for link in re.findall("<(.*?)>", body["text"]))
    for mail in mailoutbox:
        message = mail.message()
        assert MARK in mail.subject
        assert BACKWARDS not in mail.subject + mail.body
        assert (message.get_content_type(), message["X-Pwn"]) == ("text/plain", None)


@pytest.mark.parametrize(
    "template",
    [
        "<pre>{{ text|safe }}</pre>",
        "<p title={{ text }}>",
        "<p title='{{ text|safe|cut:'<' }}'>",
        "<svg><text>{{ name|safe }}</text></svg>",
        '<a href="{{ link }}">',
        "<p>{{ text }} won</p>",
        """<a hx-vals='{"name": "{{ name }}"}'>""",
        "{{ name|force_escape|force_escape }}",
    ],
)
def test_the_check_finds_a_careless_template(template):
    assert Page(Template(template).render(Context({"text": TEXT, "name": NAME, "link": LINK}))).faults


def test_a_name_cannot_turn_the_words_after_it_round(editor):
    def named(name):
        return editor.api.post("/api/v1/datasets", {"name": name, "columns": ["q"]})

    assert "direction of text" in named(f"a{BACKWARDS}").json()["name"][0]
    assert named("שאלות\N{RIGHT-TO-LEFT MARK}").status_code == 201


def test_a_page_keeps_an_override_only_in_fields_and_blocks_of_text():
    page = '<b title="a{0}">a{0}</b><input value="{1}"><pre>\n<var>{1}</var></pre>{0}<textarea>{1}</textarea>{0}'
    assert without_overrides(page.format(BACKWARDS, BACKWARDS)) == page.format("", BACKWARDS)


def test_the_check_finds_a_formula():
    assert formulas_in(b'"-1.5","\'=a","=cmd()"') == ["a formula: =cmd()"]
