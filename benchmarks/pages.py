"""Imports, exports, versions and pages at 100,000 rows: `python -m benchmarks pages [ROWS]`."""

import csv
import io
import json
import random
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
import xlsxwriter

from benchmarks.servers import Site, evalsite, provider

VISITS = 5
WORDS = "order refund parcel invoice late broken colour size account password delivery thanks please help why".split()  # noqa: SIM905


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with evalsite() as site:
        _dataset(site, count)
        _experiment(site, count)


def _dataset(site: Site, count: int) -> None:
    for suffix, content in _files(count).items():
        with _timed(f"import {suffix}, {len(content) / 2**20:.1f} MB", site):
            _import(site, suffix, content)
    with _timed("import the same file again", site):
        _import(site, suffix, content)
    for form in ("csv", "xlsx", "jsonl", "chat"):
        with _timed(f"export {form}", site):
            site.api.get("/datasets/csv/export", params={"format": form}).raise_for_status()
    with _timed("tag every row", site):
        site.call("POST", "/datasets/csv/rows/edit", json={"where": {}, "add_tags": ["checked"]})
    with _timed("cut a version", site):
        site.call("POST", "/datasets/csv/versions", json={})

    pk = site.call("GET", "/datasets/csv")["id"]
    filters = ["q=777+%2B", "q=refund", "tag=checked", "show=duplicates"]
    _pages(site, "dataset", f"/p/benchmark/datasets/{pk}/?", ["page=9999999", *filters])
    _pages(site, "admin rows", f"/admin/datasets/row/?dataset={pk}&", [f"p={count // 50}", *filters])


def _experiment(site: Site, count: int) -> None:
    with provider() as mock:
        site.call("POST", "/providers", json={"name": "mock", "base_url": f"{mock.base_url}/v1"})
        columns = [{"provider": "mock", "model": model, "inputs": ["question"]} for model in ("strong", "weak")]
        spec = {"dataset": "csv", "columns": columns, "scorers": [{"check": "number"}], "concurrency": 64}
        with _timed(f"run {2 * count:,} cells", site):
            run = site.finished(site.call("POST", "/experiments", json=spec))
        with _timed("rerun one cell", site):
            site.finished(site.call("POST", f"/experiments/{run['id']}/rerun", json={"position": 0}))
    with _timed("export its results as CSV", site):
        site.api.get(f"/experiments/{run['id']}/export", params={"format": "csv"}).raise_for_status()
    _pages(site, "grid", f"{run['url']}?", ["page=9999999", "show=failed", "show=split", "sort=-latency", "q=777+%2B"])
    _pages(site, "experiments", "/p/benchmark/experiments/", [])


def _pages(site: Site, name: str, path: str, queries: list[str]) -> None:
    for query in ["", *queries]:
        before = _cpu_seconds(site)
        median = site.page_milliseconds(path + query, VISITS)
        cpu = 1000 * (_cpu_seconds(site) - before) / VISITS
        print(f"{name + ' ' + query:<36}{median:8.0f} ms   CPU {cpu:6.0f} ms", flush=True)


def _cpu_seconds(site: Site) -> float:
    """Of all the server's processes, the database's too. On a busy machine it says more than the clock."""
    total = 0.0
    for process in [site.process, *site.process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # its own, and that of children that have ended
    return total


def _files(count: int) -> dict[str, bytes]:
    chance = random.Random(0)
    header = ["question", "context", "topic", "answer"]
    rows = [
        [f"What is {a} + {a % 89}?", " ".join(chance.choices(WORDS, k=30)), chance.choice(WORDS), str(a + a % 89)]
        for a in range(1, count + 1)
    ]
    text, book = io.StringIO(), io.BytesIO()
    csv.writer(text).writerows([header, *rows])
    with xlsxwriter.Workbook(book) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate([header, *rows]):
            sheet.write_row(number, 0, row)
    lines = "\n".join(json.dumps(dict(zip(header, row, strict=True))) for row in rows)
    return {"csv": text.getvalue().encode(), "xlsx": book.getvalue(), "jsonl": lines.encode()}


def _import(site: Site, suffix: str, content: bytes) -> None:
    site.call(
        "POST",
        "/datasets/import",
        data={"name": suffix, "expected": "answer"},
        files={"file": (f"f.{suffix}", content)},
    )


@contextmanager
def _timed(what: str, site: Site) -> Iterator[None]:
    """Print the time, and the peak resident memory of the web process with any reader that it starts."""
    [web] = [child for child in site.process.children() if "web" in child.cmdline()]
    done, peak = threading.Event(), [0]

    def watch() -> None:
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                peak.append(sum(process.memory_info().rss for process in [web, *web.children()]))

    threading.Thread(target=watch, daemon=True).start()
    began, before = time.perf_counter(), _cpu_seconds(site)
    yield
    taken, cpu = 1000 * (time.perf_counter() - began), 1000 * (_cpu_seconds(site) - before)
    done.set()
    memory = f"   web {max(peak) >> 20} MB" if max(peak) else ""
    print(f"{what:<36}{taken:8.0f} ms   CPU {cpu:6.0f} ms{memory}", flush=True)
