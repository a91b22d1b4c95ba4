"""Visits addresses in this process, where their queries can be counted."""

import html
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

LAST_PAGE = re.compile(r'href="(\?[^"]+)" (?:aria-label="Last page"|class="end")')


class Visit(NamedTuple):
    address: str
    status: int
    queries: int


def visits(client: Client, addresses: Iterable[str]) -> Iterator[Visit]:
    """Each that takes a GET, and after it the last page that it links to."""
    for address in addresses:
        visit, text = _visit(client, address)
        if visit.status != 405:
            yield visit
        if last := LAST_PAGE.search(text):
            yield _visit(client, address.partition("?")[0] + html.unescape(last[1]))[0]


def _visit(client: Client, address: str) -> tuple[Visit, str]:
    connection.queries_log.clear()
    with CaptureQueriesContext(connection) as queries:
        reply = client.get(address)
        text = reply.getvalue().decode(errors="replace")
    return Visit(address, reply.status_code, len(queries)), text
