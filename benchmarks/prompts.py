"""Fetching a prompt by label: `python -m benchmarks prompts`."""

import asyncio
import time
from collections.abc import Iterator
from statistics import quantiles

import aiohttp

from benchmarks.servers import evalsite
from benchmarks.table import Line

RATE, SECONDS, CONNECTIONS = 500, 10, 16


def main() -> Iterator[Line]:
    with evalsite() as site:
        site.call("POST", "/prompts", json={"name": "triage", "messages": [{"role": "user", "content": "Sort: {{q}}"}]})
        site.call("POST", "/prompts/triage/promote", json={"version": 1, "override_reason": "A benchmark"})
        url, key = f"{site.api.base_url}prompts/triage?label=production", site.api.headers["Authorization"]
        yield from asyncio.run(_measure(url, key))


async def _measure(url: str, key: str) -> list[Line]:
    connector = aiohttp.TCPConnector(limit=CONNECTIONS)
    async with aiohttp.ClientSession(
        connector=connector, headers={"Authorization": key}, raise_for_status=True
    ) as client:

        async def fetch(due: float) -> float:
            """Milliseconds from when it was due, so that a server that falls behind cannot hide it."""
            async with client.get(url) as reply:
                await reply.read()
            return 1000 * (time.perf_counter() - due)

        began = time.perf_counter()
        await asyncio.gather(*(fetch(began) for _ in range(2000)))
        most = 2000 / (time.perf_counter() - began)

        began, fetches = time.perf_counter(), []
        for number in range(RATE * SECONDS):
            await asyncio.sleep((due := began + number / RATE) - time.perf_counter())
            fetches.append(asyncio.create_task(fetch(due)))
        cuts = quantiles(await asyncio.gather(*fetches), n=100)
    steady = f"median {cuts[49]:.1f} ms, p99 {cuts[98]:.1f} ms"
    return [
        Line("A prompt by label, as fast as it goes", f"{most:,.0f} a second"),
        Line(f"A prompt by label, at {RATE} a second", steady, "p99 under 50 ms", cuts[98] < 50),
    ]
