"""What aiohttp and its httpx transport would trip over."""

from contextlib import aclosing

import httpx
import pytest

from providers.failures import RequestError
from providers.network import Network
from tests.providers.calling import run
from tests.support.receiver import Handler


async def post(url, proxy=None):
    async with aclosing(Network()) as network:
        response, body = await network.exchange(httpx.Request("POST", url, content=b"{}"), proxy, 10)
    return response.status_code, body


def test_a_status_may_be_worded_in_latin_1(receiver, monkeypatch):
    monkeypatch.setattr(Handler, "responses", {200: ("Exécuté", "")})
    assert run(post(receiver.url)) == (200, b"ok")


@pytest.mark.parametrize("scheme", ["socks", "socks5"])
def test_a_socks_proxy_is_refused_and_sent_nothing(receiver, scheme):
    with pytest.raises(RequestError) as refusal:
        run(post(receiver.url, f"{scheme}://127.0.0.1:{receiver.server_port}"))
    assert ("HTTP proxy" in refusal.value.problem, receiver.received) == (True, [])
