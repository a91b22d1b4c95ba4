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


async def watch(member, path):
    """The socket, and the parts that it was first sent."""
    session = await sync_to_async(lambda: member.client.session.session_key)()
    headers = {b"host": b"here", b"origin": b"http://here", b"cookie": f"evalsite_session={session}".encode()}
    scope = {"type": "websocket", "path": path, "headers": [*headers.items()], "query_string": b""}
    socket = ApplicationCommunicator(application, scope)
    await socket.send_input({"type": "websocket.connect"})
    assert (await socket.receive_output(30))["type"] == "websocket.accept"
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
