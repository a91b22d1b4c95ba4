"""What the drill works on: `evalsite serve`, a second worker beside it, and the provider."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psycopg

from benchmarks import servers
from benchmarks.drill.provider import Provider, provider
from benchmarks.programs import Program, until

PUMPS = 1  # in each of the two workers


class Rig(NamedTuple):
    site: servers.Site
    second: Program
    provider: Provider
    log: Path

    @property
    def hosts(self) -> list[Program]:
        return [self.site.server, self.second]

    def rows(self, sql: str, *parameters: Any) -> list[tuple[Any, ...]]:
        """It waits for a database that is starting."""

        def ask() -> list[list[tuple[Any, ...]]]:
            with suppress(psycopg.OperationalError), self.site.database() as database:
                return [database.execute(sql, parameters or None).fetchall()]
            return []

        return until(ask, "the database answers")[0]

    def value(self, sql: str, *parameters: Any) -> Any:
        return self.rows(sql, *parameters)[0][0]

    def await_pumps(self) -> None:
        """Until every seat has a pump that is alive now. Dead ones may still hold their leases."""
        now, beating = self.value("SELECT now()"), "SELECT count(*) FROM jobs_pump WHERE seen_at > %s"
        until(lambda: self.value(beating, now) >= PUMPS * len(self.hosts), "both workers are at work")


@contextmanager
def rig(log: Path) -> Iterator[Rig]:
    with provider() as stand_in, servers.evalsite(log=log, EVALSITE_PUMPS=str(PUMPS)) as site:
        environment = site.server.environment | {"DATABASE_URL": servers.database_url(site.data)}
        with Program(["evalsite", "worker"], environment, log) as second:
            yield Rig(site, second, stand_in, log)
