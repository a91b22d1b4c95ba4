"""One HTTP exchange, bounded in size and time. It goes straight to the transport, which follows no redirect."""

import asyncio
import ssl
from collections.abc import Callable
from functools import cache
from urllib.request import getproxies, proxy_bypass

import aiohttp
import httpx
from httpx_aiohttp import AiohttpTransport

from providers.addresses import LINK_LOCAL, guarded_socket, is_loopback, web_url
from providers.failures import Cause, RequestError

CONNECT_SECONDS = 5
MAX_REPLY_MB = 16

Tap = Callable[[bytes], None]  # hears each piece of a reply as it arrives


class Transport(AiohttpTransport):
    def get_client(self) -> aiohttp.ClientSession:
        # Many servers close a connection that has been idle for five seconds.
        connector = aiohttp.TCPConnector(limit=0, keepalive_timeout=4, socket_factory=guarded_socket)
        return aiohttp.ClientSession(connector=connector, cookie_jar=aiohttp.DummyCookieJar(), middlewares=[_unworded])


class Network:
    """The connections of one event loop."""

    def __init__(self) -> None:
        self._transports: dict[str | None, Transport] = {}

    async def exchange(
        self, request: httpx.Request, proxy: str | None, seconds: float, tap: Tap | None = None, megabytes: int = 0
    ) -> tuple[httpx.Response, bytes]:
        if proxy not in self._transports:
            if proxy and not web_url(proxy):  # aiohttp would speak HTTP to a SOCKS proxy
                raise RequestError(Cause.SETUP, "cannot be reached: the environment's proxy must be an HTTP proxy.")
            self._transports[proxy] = Transport(verify=_trust(), proxy=httpx.Proxy(proxy) if proxy else None)
        request.extensions["timeout"] = {"connect": CONNECT_SECONDS}
        try:
            async with asyncio.timeout(seconds):
                response = await self._transports[proxy].handle_async_request(request)
                return response, await _read(response, tap, megabytes or MAX_REPLY_MB)
        except TimeoutError:
            raise RequestError(Cause.TIMEOUT, f"did not answer within {seconds:g} seconds.") from None
        except (httpx.TransportError, aiohttp.ClientError) as error:
            if reason := _why_unreachable(error.__cause__):
                where = f"{request.url.scheme}://{request.url.netloc.decode()}"
                problem = f"cannot be reached at {where}: {reason}. Check its URL, and that its server is running."
                raise RequestError(Cause.UNREACHABLE, problem) from None
            raise RequestError(Cause.UNAVAILABLE, "broke off the connection, or does not speak HTTP.") from None

    async def aclose(self) -> None:
        for transport in self._transports.values():
            await transport.aclose()


def proxy_for(url: httpx.URL) -> str | None:
    """The proxy that the environment names for this URL. A proxy could not reach this machine's own servers."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_loopback(url.host) or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


async def _unworded(request: aiohttp.ClientRequest, send: aiohttp.ClientHandlerType) -> aiohttp.ClientResponse:
    response = await send(request)
    response.reason = None  # the transport raises on one that is not UTF-8
    return response


@cache
def _trust() -> ssl.SSLContext:
    return httpx.create_ssl_context()  # reads SSL_CERT_FILE and SSL_CERT_DIR


async def _read(response: httpx.Response, tap: Tap | None, megabytes: int) -> bytes:
    stream = response.stream
    assert isinstance(stream, httpx.AsyncByteStream)
    body = bytearray()
    try:
        async for chunk in stream:
            body += chunk
            if len(body) > megabytes << 20:
                raise RequestError(Cause.REQUEST, f"sent a reply of more than {megabytes} MB.")
            if tap:
                tap(chunk)
    finally:
        await stream.aclose()
    return bytes(body)


def _why_unreachable(error: BaseException | None) -> str | None:
    """Why no connection was made, in words that are the same every time. None if one was made."""
    match error:
        case aiohttp.ClientProxyConnectionError() | aiohttp.ClientHttpProxyError():
            return "the proxy did not let the request through"
        case aiohttp.ClientConnectorCertificateError():
            return "its certificate is not trusted"
        case aiohttp.ClientSSLError():
            return "no secure connection could be made"
        case aiohttp.ClientConnectorDNSError() | aiohttp.InvalidURL():
            return "no host has that name"
        case aiohttp.ClientConnectorError():
            return LINK_LOCAL if LINK_LOCAL in str(error.os_error) else "nothing accepts connections there"
        case aiohttp.ConnectionTimeoutError():
            return f"no connection within {CONNECT_SECONDS} seconds"
    return None
