"""Where a provider may be. Link-local addresses are refused, as cloud hosts hand out their credentials there."""

import errno
import ipaddress
import re
import socket
from typing import Any

import httpx
from django.core.exceptions import ValidationError

LINK_LOCAL = "link-local addresses are not allowed"


def check_base_url(text: str) -> str:
    """The URL as it is stored: what comes before `/chat/completions`, `/responses` or `/messages`."""
    text = re.sub(r"/(chat/completions|responses|(?<=/v1/)messages)$", "", text.strip().rstrip("/"))
    return check_url(text, "base_url")


def check_url(text: str, field: str) -> str:
    """A URL that every member sees."""
    url = web_url(text.strip())
    if url is None:
        problem = "Enter a URL that starts with http:// or https://, such as http://localhost:11434/v1."
    elif url.userinfo or "?" in text or "#" in text:
        problem = "The URL cannot hold a password, a query or a fragment, as every member sees it."
    elif is_link_local(url.host):
        problem = f"{LINK_LOCAL.capitalize()}."
    else:
        return str(url)
    raise ValidationError({field: problem})


def web_url(text: str) -> httpx.URL | None:
    """None unless a request could be sent there."""
    try:
        url = httpx.URL(text)
        usable = url.scheme in ("http", "https") and url.host and "%" not in url.host and 0 <= (url.port or 0) < 2**16
    except (httpx.InvalidURL, ValueError):
        return None
    return url if usable else None


def may_be_reached(text: str) -> bool:
    """Of an image's URL."""
    url = web_url(text)
    return url is not None and not is_link_local(url.host)


def is_link_local(host: str) -> bool:
    address = _address(host)
    return address is not None and address.is_link_local


def is_loopback(host: str) -> bool:
    address = _address(host)
    return host == "localhost" if address is None else address.is_loopback


def guarded_socket(resolved: tuple[Any, ...]) -> socket.socket:
    """A socket for one result of `getaddrinfo`. Checking here leaves a name no chance to resolve differently later."""
    family, kind, protocol, _, address = resolved
    if is_link_local(address[0]):
        raise OSError(errno.EACCES, LINK_LOCAL)
    return socket.socket(family, kind, protocol)


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return None
    return getattr(address, "ipv4_mapped", None) or address
