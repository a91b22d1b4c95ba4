"""The live grid, on a real server and in a real browser."""

import asyncio
import json
import threading

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosedError, InvalidStatus
from websockets.sync.client import connect

from tests.experiments.factories import NUMBER, STRONG, WEAK, accepted, sums
from tests.support.browser import assert_accessible
from tests.support.provider import add_up


@pytest.fixture
def release(site, mock):
    """The mock answers the first three rows at once, and the rest when this is called."""
    released = threading.Event()

    async def answer(request):
        while int(request["messages"][0]["content"].split()[2]) > 3 and not released.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.02)
        return add_up(request)

    mock.answer = answer
    accepted(site.api.post("/providers", json={"name": "local", "base_url": mock.url}))
    file = ("qa.jsonl", "\n".join(map(json.dumps, sums(10))))
    accepted(site.api.post("/datasets/import", data={"name": "qa", "expected": "expected"}, files={"file": file}))
    yield released.set
    released.set()


def launch(site, column):
    return accepted(site.api.post("/experiments", json={"dataset": "qa", "columns": [column], "scorers": [NUMBER]}))


def test_cells_stream_in_and_the_verdict_follows(site, release):
    outputs = [{"item_position": position, "output": position + 2} for position in range(10)]
    accepted(site.api.post("/experiments/ingest", json={"dataset": "qa", "outputs": outputs, "scorers": [NUMBER]}))
    page = site.open("experiments/")
    launch(site, WEAK)
    expect(page.get_by_label("Runs in progress")).to_contain_text("3 / 10")
    assert_accessible(page)
    page.get_by_label("Runs in progress").get_by_role("link").first.click()
    expect(page.locator(".cell")).to_have_count(3)
    page.evaluate("window.stayed = true")

    release()
    expect(page.get_by_text("2 regressed, 0 improved").first).to_be_visible()
    expect(page.locator(".cell")).to_have_count(10)
    assert page.evaluate("window.stayed")
    assert_accessible(page)

    page.get_by_label("Show", exact=True).select_option("failed")
    expect(page.locator(".cell")).to_have_count(2)
    assert "show=failed" in page.url
    page.locator(".cell a").first.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Expected 6, got 7")
    assert_accessible(page)
    page.get_by_label("Comment", exact=True).fill("Close enough")
    page.get_by_role("button", name="Overrule: pass").click()
    expect(page.locator(".cell")).to_have_count(1)
    page.get_by_role("button", name="Revision 2 of 2").click()
    expect(page.get_by_role("dialog")).to_contain_text("Row 5 of weak marked as passed")


def test_stop_and_continue(site, release):
    page = site.open(f"experiments/{launch(site, STRONG)['id']}/")
    expect(page.locator(".cell")).to_have_count(3)
    page.get_by_role("button", name="Stop").click()
    expect(page.get_by_text("7 are still to do")).to_be_visible()
    release()
    page.get_by_role("button", name="Continue").click()
    expect(page.get_by_text("10 of 10 passed")).to_be_visible()


def test_a_websocket_needs_our_origin_and_a_member_and_ends_with_the_session(site, server, release):
    address = f"{site.url}experiments/{launch(site, STRONG)['id']}/live".replace("http", "ws", 1)
    cookies = {"Cookie": "; ".join(f"{one['name']}={one['value']}" for one in site.page.context.cookies())}
    elsewhere = server.api("Elsewhere")
    for url, origin, headers in [
        (address, "http://127.0.0.1:1", cookies),
        (address, None, cookies),
        (address, server.url, {}),
        (address.replace(site.slug, "elsewhere"), server.url, cookies),
    ]:
        with pytest.raises(InvalidStatus, match="403"):
            connect(url, origin=origin, additional_headers=headers, proxy=None)
    elsewhere.close()

    with connect(address, origin=server.url, additional_headers=cookies, proxy=None) as socket:
        assert "What is 1 + 1?" in json.loads(socket.recv())["grid-body"]
        site.open().get_by_role("button", name="Sign out").click()
        expect(site.page.get_by_role("heading", name="Sign in")).to_be_visible()
        release()
        with pytest.raises(ConnectionClosedError, match="4403"):
            list(socket)
