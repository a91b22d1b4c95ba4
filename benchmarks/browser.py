import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from playwright.sync_api import Page, sync_playwright

from benchmarks.servers import Site


@contextmanager
def browser(site: Site) -> Iterator[Page]:
    """Chromium, signed in and on the list of experiments."""
    address = str(site.pages.base_url)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium")) as chromium,
    ):
        page = chromium.new_page(base_url=address, viewport={"width": 1440, "height": 900})
        cookies = site.pages.cookies.items()
        page.context.add_cookies([{"name": name, "value": value, "url": address} for name, value in cookies])
        page.goto("/p/benchmark/experiments/", wait_until="networkidle")
        yield page
