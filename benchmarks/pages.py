"""Every page, admin page and API list of a large project, with its filters, sorts, searches and last pages."""

import argparse
import os
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import django
import numpy as np

from benchmarks import servers
from benchmarks.table import Line

# The first that fits an address is its group, with its target in milliseconds.
GROUPS = {
    "Analysis": (r"/evals/[^/]+/(analysis|trust|disagreements)", 500),
    "Trace lists and searches": (r"/traces(/spans|/conversations)?/?(\?|$)", 200),
    "Admin pages": (r"^/admin/", 200),
    "API": (r"^/api/", 200),
    "Pages": (r"", 200),
}
FEW_VISITS, MANY_VISITS = 2, 20
ID = re.compile(r"[0-9a-f-]{32,36}")


class Timing(NamedTuple):
    p95: float
    cpu: float
    queries: int
    status: int
    address: str

    @property
    def group(self) -> str:
        return group_of(self.address)

    @property
    def met(self) -> bool:
        return self.p95 < GROUPS[self.group][1] and self.status < 400

    def line(self) -> Line:
        result = f"{self.p95:.0f} ms, CPU {self.cpu:.0f} ms, {self.queries} queries"
        result += f", answered {self.status}" * (self.status >= 400)
        work = ID.sub("*", self.address).replace("/p/benchmark", "")
        return Line(f"  {work}", result, f"p95 under {GROUPS[self.group][1]} ms", self.met)


def main() -> Iterator[Line]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="all else is in proportion")
    parser.add_argument("--data", type=Path, help="a folder in which to keep the project, or to find it")
    parser.add_argument("--only", default="", help="a regular expression for the addresses to time")
    parser.add_argument("--all", action="store_true", help="list every address, not only the slowest")
    asked = parser.parse_args()
    with tempfile.TemporaryDirectory(prefix="evalsite-benchmark-") as folder:
        data = (asked.data or Path(folder, "data")).resolve()
        with servers.evalsite(data) as site:
            timings = sorted(_measure(site, data, asked.rows, asked.only), reverse=True)
    groups = defaultdict(list)
    for timing in timings:
        groups[timing.group].append(timing)
    for name, members in groups.items():
        median, most = np.median([one.p95 for one in members]), max(one.queries for one in members)
        result = f"slowest {members[0].p95:.0f} ms, median {median:.0f} ms, at most {most} queries"
        target = f"p95 under {GROUPS[name][1]} ms"
        yield Line(f"{name}: {len(members)} addresses", result, target, all(one.met for one in members))
        yield from (one.line() for place, one in enumerate(members) if asked.all or place < 3 or not one.met)


def group_of(address: str) -> str:
    return next(name for name, (pattern, _) in GROUPS.items() if re.search(pattern, address))


def _measure(site: servers.Site, data: Path, rows: int, only: str) -> Iterator[Timing]:
    # This process joins the server's database, to fill it and to count queries. Models can be imported only then.
    os.environ.pop("DATABASE_URL", None)
    os.environ |= {"EVALSITE_DATA_DIR": str(data), "DJANGO_SETTINGS_MODULE": "evalsite.settings"}
    django.setup()
    from django.test import Client

    from accounts.models import Project
    from benchmarks.large.addresses import addresses
    from benchmarks.large.building import build
    from benchmarks.large.visiting import visits

    if not site.call("GET", "/datasets")["results"]:
        print("Building the project, which takes some minutes ...", file=sys.stderr)
        build(site, rows)
    headers = {"Authorization": site.api.headers["Authorization"]}
    client = Client(headers=headers | {"Host": "localhost"}, raise_request_exception=False)
    client.cookies.load(dict(site.pages.cookies))
    chosen = [address for address in addresses(Project.objects.get()) if re.search(only, address)]
    for address, status, queries in visits(client, chosen):
        yield Timing(*_time(site, address, headers), queries, status, address)


def _time(site: servers.Site, address: str, headers: dict[str, str]) -> tuple[float, float]:
    """Over HTTP: the 95th percentile, and the mean CPU time. Only an address near its target is worth many visits."""
    target = GROUPS[group_of(address)][1]
    times: list[float] = []
    before = site.cpu_seconds()
    while len(times) < (MANY_VISITS if times and max(times) > 0.6 * target and min(times) < target else FEW_VISITS):
        times.append(1000 * site.pages.get(address, headers=headers).elapsed.total_seconds())
    return float(np.percentile(times, 95)), 1000 * (site.cpu_seconds() - before) / len(times)
