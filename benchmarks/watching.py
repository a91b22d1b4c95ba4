"""Time the live grid: from pressing Run to the first cell on screen, and what fifty watchers cost a run."""

import asyncio
import json
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from typing import Any

import aiohttp
from playwright.sync_api import Page

from benchmarks import runs, servers
from benchmarks.browser import browser
from benchmarks.table import Line

WATCHERS = 50
TRIES = 5
# Both moments are read in the page, so that the time which it takes to drive a browser is left out.
STOPWATCH = """
    addEventListener("click", () => (sessionStorage.pressed = Date.now()), true);
    new MutationObserver((_, observer) => {
      if (!document.querySelector(".cell")) return;
      observer.disconnect();
      requestAnimationFrame(() => (window.waited = Date.now() - sessionStorage.pressed));
    }).observe(document, { childList: true, subtree: true });
"""


def main() -> Iterator[Line]:
    with servers.evalsite() as site, servers.provider() as provider:
        small, large = runs.prepare(site, provider, "small", 200), runs.prepare(site, provider, "large", 20_000)
        with browser(site) as page:
            page.add_init_script(STOPWATCH)
            first = site.finished(site.call("POST", "/experiments", json=small))
            yield _first_cell("Run pressed to first cell on screen", page, first)
            going = site.call("POST", "/experiments", json=large | {"repetitions": 10})
            yield _first_cell("The same, while a run of 400,000 cells is going", page, first)
            if site.call("POST", f"/experiments/{going['id']}/stop")["status"] == "completed":
                sys.exit("The large run was over too soon.")
            site.finished(going)
        alone, watched = zip(*((runs.timed(site, large).rate, _watched(site, large)) for _ in range(3)), strict=True)
    slowed = 1 - median(watched) / median(alone)
    result = f"{slowed:.1%} slower: {median(watched):,.0f} against {median(alone):,.0f} cells/s"
    yield Line(f"{WATCHERS} connections to one live grid", result, "under 10%", slowed < 0.1)


def _first_cell(work: str, page: Page, like: dict[str, Any]) -> Line:
    waits = []
    for _ in range(TRIES):
        page.goto(f"/p/benchmark/experiments/new/?from={like['id']}", wait_until="networkidle")
        page.get_by_role("button", name="Run experiment").click()
        waits.append(page.wait_for_function("() => window.waited").json_value())
        page.get_by_text("of 200 passed").first.wait_for()
    return Line(work, f"median {median(waits)} ms, worst {max(waits)} ms", "under 500 ms", median(waits) < 500)


def _watched(site: servers.Site, spec: dict[str, Any]) -> float:
    """Cells a second. The watchers are websockets: fifty Chromiums on these cores would measure Chromium."""
    with ThreadPoolExecutor(1) as thread:
        watching = []
        rate = runs.timed(site, spec, lambda page: watching.append(thread.submit(asyncio.run, _watch(site, page)))).rate
        watching[0].result()
    return rate


async def _watch(site: servers.Site, page: str) -> None:
    origin = str(site.pages.base_url)

    async def until_the_end() -> None:
        async with session.ws_connect(f"{origin}{page}live", origin=origin, compress=15) as socket:
            while "Stop" in json.loads(await socket.receive_str(timeout=60)).get("run-header", "Stop"):
                pass

    async with aiohttp.ClientSession(cookies=dict(site.pages.cookies)) as session:
        await asyncio.gather(*(until_the_end() for _ in range(WATCHERS)))
