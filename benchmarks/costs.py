"""What a cell, a span and a result cost PostgreSQL."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from benchmarks import runs, servers, traces
from benchmarks.programs import cpu_seconds, until
from benchmarks.servers import Site
from benchmarks.table import Line

CELLS = SPANS = 40_000
# Not the queue of units, whose room is used again.
SIZES = """
    SELECT pg_current_wal_lsn() - '0/0', pg_database_size(current_database()) - pg_total_relation_size('jobs_unit')
"""


def costs(site: Site) -> Iterator[Line]:
    with servers.provider() as provider:
        spec = runs.prepare(site, provider, "sums", CELLS // 2)
        with Meter(site) as cells:
            site.finished(site.call("POST", "/experiments", json=spec))
    yield Line("Database cost of a cell", cells.each(CELLS))
    yield Line("A worker's CPU for a cell", f"{1e6 * cells.used.worker / CELLS:.0f} µs")

    bodies = traces.requests_for(SPANS // traces.SPANS_IN_RUN)
    site.call("PATCH", "/traces/settings", json={"run_quiet_seconds": 1})
    with Meter(site) as spans, site.database() as database:
        traces.send_runs(site, bodies)
        active = "SELECT FROM traces_run WHERE quiet_at IS NOT NULL LIMIT 1"
        until(lambda: not database.execute(active).rowcount, "all runs are quiet")
    yield Line(f"Database cost of a span of {sum(map(len, bodies)) // SPANS} bytes", spans.each(SPANS))

    site.call("POST", "/evals", json={"name": "a", "level": "span", "check": {"check": "contains", "value": "a"}})
    with Meter(site) as results:
        site.call("POST", "/evals/a/rescore", json={"last_runs": SPANS, "version": 1})
        until(lambda: site.call("GET", "/evals/a/rescore")["status"] == "completed", "all spans are scored")
    yield Line("Database cost of a span's result", results.each(SPANS))

    with servers.provider("--latency=1") as provider:
        spec = runs.prepare(site, provider, "slow", 40) | {"concurrency": 8}
        with Meter(site) as slow:
            site.finished(site.call("POST", "/experiments", json=spec))
    yield Line("Database cost of a slow run, on two pumps", f"{slow.used.database / slow.used.clock:.1%} of a core")

    with site.database() as database:
        clients = "SELECT FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid <> pg_backend_pid()"
        ours, others = (f"{clients} AND application_name {like} 'evalsite %'" for like in ("LIKE", "NOT LIKE"))
        yield Line("Connections of a worker with two pumps", str(database.execute(ours).rowcount))
        with ThreadPoolExecutor(64) as crowd:
            list(crowd.map(lambda _: site.call("GET", "/experiments"), range(128)))
        yield Line("Connections of `serve` and its web process, after a crowd", str(database.execute(others).rowcount))


class Usage(NamedTuple):
    clock: float
    database: float  # seconds of CPU, like `worker`
    worker: float
    wal: int  # bytes, like `stored`
    stored: int


class Meter:
    """What a `with` block uses, up to the checkpoint that writes it all out."""

    def __init__(self, site: Site) -> None:
        self._site = site

    def __enter__(self) -> "Meter":
        self._before = self._read()
        return self

    def __exit__(self, *_: object) -> None:
        self.used = Usage._make(after - before for after, before in zip(self._read(), self._before, strict=True))

    def each(self, count: int) -> str:
        _, cpu, _, wal, stored = (figure / count for figure in self.used)
        return f"{1e6 * cpu:.0f} µs, {wal:,.0f} B of WAL, {stored:,.0f} B stored"

    def _read(self) -> Usage:
        with self._site.database() as database:
            database.execute("CHECKPOINT")
            [sizes] = database.execute(SIZES)
        database_cpu, worker_cpu = (cpu_seconds(self._site.server.part(word)) for word in ("postgres", "worker"))
        return Usage(time.monotonic(), database_cpu, worker_cpu, *map(int, sizes))
