"""Grids that are opened on a run under way, and must come to show what a fresh load shows."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from playwright.sync_api import BrowserContext, Error, Page

from benchmarks.browser import browser
from benchmarks.drill.rig import Rig
from benchmarks.programs import until
from benchmarks.runs import page_of
from benchmarks.servers import Site

MOST_OPEN = 4
CATCH_UP_SECONDS = 90
# What a page shows, or else the same of a fresh copy of its HTML. A reload would lose `untouched`.
CAUGHT_UP = """async () => {
  const shown = (page) => ["run-state", "verdict", "grid-head", "grid-body"]
    .map((id) => page.getElementById(id)?.textContent.replace(/\\s+/g, "")).join();
  const html = await fetch(location).then((reply) => reply.text(), () => "");
  const fresh = new DOMParser().parseFromString(html, "text/html");
  const ended = fresh.querySelector(".cell") && !fresh.querySelector(".run-progress");
  return Boolean(window.untouched && ended && shown(document) === shown(fresh));
}"""
ENDED = """
    SELECT status NOT IN ('pending', 'running') FROM jobs_job JOIN experiments_revision ON job_id = jobs_job.id
    WHERE experiment_id = %s
"""


class Grids:
    def __init__(self, rig: Rig, context: BrowserContext) -> None:
        self._rig, self._context = rig, context
        self._open: dict[str, Page] = {}
        self.checked: list[bool] = []  # whether each caught up

    def watch(self, experiment: str) -> None:
        """Open its grid, and make room by checking the oldest."""
        if experiment not in self._open and (page := open_grid(self._context, self._rig.site.server.url, experiment)):
            self._open[experiment] = page
        self.check(leave=MOST_OPEN)

    def check(self, leave: int = 0) -> None:
        while len(self._open) > leave:
            self._check(next(iter(self._open)))

    def _check(self, experiment: str) -> None:
        until(lambda: self._rig.value(ENDED, experiment), f"the run {experiment} has ended")
        with self._open.pop(experiment) as page:
            self.checked.append(catches_up(page))


@contextmanager
def tabs(site: Site) -> Iterator[BrowserContext]:
    with browser(site) as page:
        chromium = page.context.browser
        assert chromium
        context = chromium.new_context(storage_state=page.context.storage_state())
        context.set_default_timeout(120_000)
        page.close()
        yield context


def open_grid(context: BrowserContext, address: str, experiment: str) -> Page | None:
    """None if the run is over already, or the site is down."""
    page = context.new_page()
    with suppress(Error):
        page.goto(address + page_of({"id": experiment}))
        if page.evaluate("() => (window.untouched = Boolean(document.querySelector('.run-progress')))"):
            return page
    page.close()
    return None


def catches_up(page: Page) -> bool:
    with suppress(TimeoutError, Error):
        return bool(until(lambda: page.evaluate(CAUGHT_UP), "the grid has caught up", CATCH_UP_SECONDS))
    return False
