"""Browsers that share a live page."""

import json

import pytest
from asgiref.sync import async_to_sync, sync_to_async
from asgiref.testing import ApplicationCommunicator
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Membership, User
from accounts.roles import Role
from evalsite.asgi import application
from evalsite.pages.live import Feed
from evalsite.pages.sockets import FORBIDDEN
from jobs.models import Job
from tests.experiments.factories import make_sums, start
from tests.support.team import Member


@pytest.fixture
def grid(transactional_db, editor, provider):
    make_sums(editor)
    return f"/p/support/experiments/{start(editor)['id']}/live"


async def knock(member, path, origin=b"http://here", scheme="ws"):
    """The socket, and whether it was accepted."""
    session = await sync_to_async(lambda: member.client.session.session_key)()
    headers = {b"host": b"here", b"origin": origin, b"cookie": f"evalsite_session={session}".encode()}
    scope = {"type": "websocket", "scheme": scheme, "path": path, "headers": [*headers.items()], "query_string": b""}
    socket = ApplicationCommunicator(application, scope)
    await socket.send_input({"type": "websocket.connect"})
    return socket, (await socket.receive_output(30))["type"] == "websocket.accept"


async def watch(member, path):
    """The socket, and the parts that it was first sent."""
    socket, accepted = await knock(member, path)
    assert accepted
    return socket, json.loads((await socket.receive_output(30))["text"])


async def leave(*sockets):
    for socket in sockets:
        await socket.send_input({"type": "websocket.disconnect", "code": 1000})
        await socket.wait(30)
    assert not Feed.open


def test_a_change_costs_the_same_queries_for_one_browser_as_for_ten(grid, project):
    people = [Member(project, Role.VIEWER, f"Viewer{number}") for number in range(10)]

    async def queries_for(members):
        sockets = [(await watch(member, grid))[0] for member in members]
        [feed] = Feed.open.values()
        feed.follower.cancel()
        await Job.objects.aupdate(waiting=f"Held up for {len(members)}")
        queries = await sync_to_async(CaptureQueriesContext(connection).__enter__)()
        await feed.refresh()
        await sync_to_async(queries.__exit__)(None, None, None)
        for socket in sockets:
            assert f"Held up for {len(members)}" in (await socket.receive_output(30))["text"]
        await leave(*sockets)
        return await sync_to_async(len)(queries)

    assert async_to_sync(queries_for)(people[:1]) == async_to_sync(queries_for)(people) > 0


def test_each_role_sees_its_own_controls(grid, viewer, editor):
    async def headers():
        (one, for_editor), (other, for_viewer) = await watch(editor, grid), await watch(viewer, grid)
        await leave(one, other)
        return for_editor["run-header"], for_viewer["run-header"]

    assert ["Stop" in header for header in async_to_sync(headers)()] == [True, False]


@pytest.mark.parametrize(
    "lose",
    [
        lambda member: member.client.logout(),
        lambda member: Membership.objects.filter(user=member.user).delete(),
        lambda member: Membership.objects.filter(user=member.user).update(role=Role.VIEWER),
        lambda member: User.objects.filter(pk=member.user.pk).update(is_active=False),
        lambda member: User.objects.filter(pk=member.user.pk).update(password="another"),
    ],
    ids=["signed out", "removed", "demoted", "deactivated", "new password"],
)
def test_whoever_loses_access_is_sent_nothing_more_while_the_others_go_on(grid, project, editor, lose):
    leaver = Member(project, Role.EDITOR, "Leaver")

    async def next_messages():
        (stays, _), (goes, _) = await watch(editor, grid), await watch(leaver, grid)
        await sync_to_async(lose)(leaver)
        await Job.objects.aupdate(waiting="News")
        await next(iter(Feed.open.values())).refresh()
        messages = await stays.receive_output(30), await goes.receive_output(30)
        await leave(stays, goes)
        return messages

    sent, closed = async_to_sync(next_messages)()
    assert "News" in sent["text"]
    assert closed == {"type": "websocket.close", "code": FORBIDDEN}


def test_a_handshake_needs_a_known_path_and_our_scheme_host_and_port(grid, viewer):
    async def accepts(*asked):
        socket, accepted = await knock(viewer, *asked)
        await leave(socket)
        return accepted

    origins = [b"https://here", b"http://here", b"https://here:8443", b"https://[", b""]
    assert [origin for origin in origins if async_to_sync(accepts)(grid, origin, "wss")] == [b"https://here"]
    assert not async_to_sync(accepts)("/nowhere")


def test_a_fault_in_the_playground_is_logged(transactional_db, editor, monkeypatch, caplog):
    monkeypatch.setattr("playground.views.answers.panel_forms", None)

    async def answer():
        socket, _ = await knock(editor, "/p/support/playground/answers")
        await socket.send_input({"type": "websocket.receive", "text": ""})
        closed = await socket.receive_output(30)
        await leave(socket)
        return closed["code"]

    assert async_to_sync(answer)() == 1011
    assert [entry.exc_info[0] for entry in caplog.records] == [TypeError]
