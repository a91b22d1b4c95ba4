"""Two web processes and three workers on one PostgreSQL, and then what that database's work costs."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

from benchmarks import runs, servers
from benchmarks.costs import costs
from benchmarks.drill.grids import catches_up, open_grid, tabs
from benchmarks.programs import Program, listening, until
from benchmarks.table import Line
from evalsite.server import folders
from evalsite.server.postgres import PrivatePostgres

WORKERS = 3
# All share this machine's cores, so each worker is made small in what else bounds one: it has room for 32 calls.
FILES, CALLS = 128, 32
CAP = 10
LATENCY, ROUNDS = 2, 15


class Fleet:
    """Standalone processes, as they would run on machines of their own. It starts with one worker."""

    def __init__(self, stack: ExitStack) -> None:
        data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="evalsite-machines-")), "data")
        folders.prepare(data)
        postgres = PrivatePostgres(data)
        stack.callback(postgres.stop)
        postgres.start()
        settings = {"DATABASE_URL": servers.database_url(data), "EVALSITE_PUMPS": "1"}
        settings["EVALSITE_LOG_LEVEL"] = "warning"  # or a line for each request would bury the table
        self._stack, self._environment, self.workers = stack, servers.environment_for(data) | settings, 0
        self._start_worker()
        self.webs = [stack.enter_context(listening(["evalsite", "web"], self._environment)) for _ in range(2)]
        self.site = stack.enter_context(servers.signed_in(self.webs[0]))
        self.webs[1].await_answer("/healthz")

    def add_worker(self) -> None:
        self._start_worker()
        with self.site.database() as database:
            seated = "SELECT DISTINCT cluster FROM jobs_pump"
            until(lambda: database.execute(seated).rowcount == self.workers, "the new worker has a pump")

    def _start_worker(self) -> None:
        self._stack.enter_context(Program(["evalsite", "worker"], self._environment, files=FILES))
        self.workers += 1


class Spread(NamedTuple):
    calls: int  # the most that the provider had at once
    errored: int
    rate: float  # cells a second, from the first request to the last answer


def main() -> Iterator[Line]:
    with ExitStack() as stack:
        fleet = Fleet(stack)
        for workers in range(1, WORKERS + 1):
            if workers > 1:
                fleet.add_worker()
            run, ideal = spread(fleet, LATENCY, ROUNDS), workers * CALLS / LATENCY
            result = f"{run.rate:.1f} cells/s, {run.calls} calls at once, {run.errored} errored"
            met = run.rate > 0.85 * ideal and not run.errored
            yield Line(f"A provider-bound run: workers {workers}", result, f"within 15% of {ideal:.0f}", met)
        calls, live = capped(fleet, latency=0.2)
        yield Line("Two runs on three workers, at the provider", f"{calls} calls at once", f"{CAP}", calls == CAP)
        yield Line("Grids on two web processes that kept up", f"{live} of 2", "both", live == 2)
    with servers.evalsite() as site:
        yield from costs(site)


def spread(fleet: Fleet, latency: float, rounds: int) -> Spread:
    """A run that wants more calls at once than all the workers have room for."""
    with servers.provider(f"--latency={latency}") as provider:
        spec = runs.prepare(fleet.site, provider, f"on-{fleet.workers}", fleet.workers * CALLS * rounds // 2)
        run = fleet.site.finished(fleet.site.call("POST", "/experiments", json=spec | {"concurrency": 256}))
        stats = provider.get("/stats").json()
    rate = stats["answered"] / (stats["last_answer_at"] - stats["first_request_at"])
    return Spread(stats["peak_in_flight"], sum(column["errored"] for column in run["columns"]), rate)


def capped(fleet: Fleet, latency: float) -> tuple[int, int]:
    """Start a run through each web process, and watch it on the other. The most calls at once, and the live grids."""
    site = fleet.site
    with servers.provider(f"--latency={latency}") as provider, tabs(site) as context:
        spec = runs.prepare(site, provider, "capped", 100)
        site.call("PATCH", "/providers/capped", json={"max_concurrency": CAP})
        with site.database() as database, database.transaction():
            database.execute("LOCK jobs_share")  # no call starts until both pages are open
            started = [site.call("POST", f"{web.url}/api/v1/experiments", json=spec) for web in fleet.webs]
            pages = [open_grid(context, web.url, run["id"]) for web, run in zip(fleet.webs, started[::-1], strict=True)]
        for run in started:
            site.finished(run)
        return provider.get("/stats").json()["peak_in_flight"], sum(bool(page and catches_up(page)) for page in pages)
