"""Every page, admin page and API list of a large project, with its filters, sorts, searches and last pages."""

import argparse
import os
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import django

from benchmarks import servers
from benchmarks.table import Line

SLOWEST_SHOWN = 3
ID = re.compile(r"[0-9a-f-]{32,36}")


def main() -> Iterator[Line]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="all else is in proportion")
    parser.add_argument("--data", type=Path, help="a folder in which to keep the project, or to find it")
    parser.add_argument("--only", default="", help="a regular expression for the addresses to time")
    parser.add_argument("--all", action="store_true", help="list every address, not only the slowest")
    asked = parser.parse_args()
    groups = defaultdict(list)
    with tempfile.TemporaryDirectory(prefix="evalsite-benchmark-") as folder:
        data = (asked.data or Path(folder, "data")).resolve()
        with servers.evalsite(data) as site:
            for timing in sorted(_measure(site, data, asked.rows, asked.only), reverse=True):
                groups[timing.group].append(timing)
    for group, timings in groups.items():
        target, most = f"p95 under {group.target} ms", max(one.visit.queries for one in timings)
        middle = median(one.p95 for one in timings)
        result = f"worst {timings[0].p95:.0f} ms, median {middle:.0f} ms; {most} queries at most"
        yield Line(f"{group.name}: {len(timings)} addresses", result, target, all(one.met for one in timings))
        for place, one in enumerate(timings):
            if asked.all or place < SLOWEST_SHOWN or not one.met:
                address, status, queries = one.visit
                result = f"{one.p95:.0f} ms, CPU {one.cpu:.0f} ms, {queries} queries"
                result += f", a {status}" * (status >= 400)
                yield Line(f"  {ID.sub('*', address).removeprefix('/p/benchmark')}", result, target, one.met)


def _measure(site: servers.Site, data: Path, rows: int, only: str) -> Iterator[Any]:
    # This process joins the server's database, to fill it and to count queries. Models can be imported only then.
    os.environ.pop("DATABASE_URL", None)
    os.environ |= {"EVALSITE_DATA_DIR": str(data), "DJANGO_SETTINGS_MODULE": "evalsite.settings"}
    django.setup()
    from benchmarks.large.building import build
    from benchmarks.large.timing import timings

    if not site.call("GET", "/datasets")["results"]:
        print("Building the project, which takes some minutes ...", file=sys.stderr)
        build(site, rows)
    return timings(site, only)
