"""Imports, exports, versions and pages at 100,000 rows: `python -m benchmarks pages [ROWS]`."""

import csv
import io
import json
import random
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

import psutil
import xlsxwriter

from benchmarks.servers import Site, evalsite, provider

WORDS = "order refund parcel invoice late broken colour size account password delivery thanks please help why".split()  # noqa: SIM905


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 100_000
    with evalsite() as site, provider() as mock:
        for suffix, content in _files(count).items():
            with _timed(f"import {suffix}, {len(content) >> 20} MB", site):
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

        site.call("POST", "/providers", json={"name": "mock", "base_url": f"{mock.base_url}/v1"})
        columns = [{"provider": "mock", "model": model, "inputs": ["question"]} for model in ("strong", "weak")]
        spec = {"dataset": "csv", "columns": columns, "scorers": [{"check": "number"}], "concurrency": 64}
        with _timed(f"run {2 * count:,} cells", site):
            run = site.finished(site.call("POST", "/experiments", json=spec))
        with _timed("rerun one cell", site):
            site.finished(site.call("POST", f"/experiments/{run['id']}/rerun", json={"position": 0}))
        with _timed("export its results as CSV", site):
            site.api.get(f"/experiments/{run['id']}/export", params={"format": "csv"}).raise_for_status()

        project = run["url"].partition("experiments/")[0]
        dataset, admin = f"{project}datasets/{run['dataset_id']}/", f"/admin/datasets/row/?dataset={run['dataset_id']}"
        queries = {
            ("dataset", dataset): ["", "?page=9999999", "?q=777+%2B", "?q=refund", "?tag=checked", "?show=duplicates"],
            ("admin rows", admin): ["", f"&p={count // 50}", "&q=777"],
            ("grid", run["url"]): ["", "?page=9999999", "?show=failed", "?show=split", "?sort=-latency", "?q=777+%2B"],
            ("experiments", f"{project}experiments/"): [""],
        }
        for (name, path), variants in queries.items():
            for query in variants:
                print(f"{name + ' ' + query:<36}{site.page_milliseconds(path + query):8.0f} ms", flush=True)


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
            try:
                peak.append(sum(process.memory_info().rss for process in [web, *web.children()]))
            except psutil.NoSuchProcess:
                continue

    threading.Thread(target=watch, daemon=True).start()
    began = time.perf_counter()
    yield
    done.set()
    memory = f"   web {max(peak) >> 20} MB" if max(peak) else ""
    print(f"{what:<36}{1000 * (time.perf_counter() - began):8.0f} ms{memory}", flush=True)
