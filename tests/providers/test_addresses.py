"""The checks themselves. Nothing here connects to anything."""

import socket

import httpx
import pytest
from django.core.exceptions import ValidationError

from providers.addresses import check_base_url, guarded_socket
from providers.network import Transport, proxy_for
from tests.providers.calling import run


@pytest.mark.parametrize(
    "typed", ["http://gpu:8000/v1", " http://GPU:8000/v1/ ", "http://gpu:8000/v1/chat/completions"]
)
def test_a_url_is_stored_in_one_form(typed):
    assert check_base_url(typed) == "http://gpu:8000/v1"


@pytest.mark.parametrize(
    ("typed", "words"),
    [
        *[(url, "starts with") for url in ("", "gpu:8000", "ftp://gpu", "http://", "http://a b", "http://gpu:99999")],
        *[(url, "cannot hold") for url in ("http://me:secret@gpu", "http://gpu/v1?key=secret")],
        *[(f"http://{host}/v1", "Link-local") for host in ("169.254.1.1", "[fe80::1]", "[::ffff:169.254.1.1]")],
    ],
)
def test_bad_urls_are_refused(typed, words):
    with pytest.raises(ValidationError, match=words):
        check_base_url(typed)


@pytest.mark.parametrize("address", ["169.254.1.1", "fe80::1%eth0", "::ffff:169.254.1.1"])
def test_a_name_that_resolves_to_a_link_local_address_gets_no_socket(address):
    with pytest.raises(OSError, match="link-local"):
        guarded_socket((socket.AF_INET, socket.SOCK_STREAM, 0, "", (address, 80)))


def test_every_connection_passes_the_guard():
    async def factory():
        async with Transport().get_client() as session:
            return session.connector._socket_factory

    assert run(factory()) is guarded_socket


@pytest.mark.parametrize(
    ("url", "proxy"),
    [("https://models.test", "http://proxy.test:3128"), ("https://gpu.inside.test", None), ("https://localhost", None)],
)
def test_the_environment_names_the_proxy(monkeypatch, url, proxy):
    monkeypatch.setenv("https_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", ".inside.test")
    assert proxy_for(httpx.URL(url)) == proxy
