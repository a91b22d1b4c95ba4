"""Throw-away servers on loopback: Evalsite, and the stand-in for a provider."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx
import psutil
import psycopg

from benchmarks.programs import Program, cpu_seconds, listening
from evalsite.server import folders, postgres


class Site(NamedTuple):
    api: httpx.Client
    pages: httpx.Client  # signed in as the owner
    server: Program

    @property
    def process(self) -> psutil.Process:
        return self.server.process

    @property
    def data(self) -> Path:
        return Path(self.server.environment["EVALSITE_DATA_DIR"])

    def call(self, method: str, path: str, **content: Any) -> Any:
        reply = self.api.request(method, path, **content)
        if reply.is_error:
            sys.exit(f"{method} {path} answered {reply.status_code}: {reply.text[:500]}")
        return reply.json()

    def finished(self, experiment: Any) -> Any:
        while experiment["status"] in ("pending", "running"):
            time.sleep(0.1)
            experiment = self.call("GET", f"/experiments/{experiment['id']}")
        return experiment

    def page_milliseconds(self, path: str, times: int = 5) -> float:
        """The median."""
        return 1000 * median(self.pages.get(path).raise_for_status().elapsed.total_seconds() for _ in range(times))

    def cpu_seconds(self) -> float:
        """Of all the server's processes, the database's too. On a busy machine it says more than the clock."""
        return cpu_seconds([self.process, *self.process.children(recursive=True)])

    def database(self) -> psycopg.Connection[Any]:
        return psycopg.connect(database_url(self.data), autocommit=True)

    def workers(self) -> list[psutil.Process]:
        """The worker command's process, and all of django-q2's below it."""
        return self.server.part("worker")


@contextmanager
def evalsite(data: Path | None = None, log: Path | None = None, **settings: str) -> Iterator[Site]:
    """A server with its own data folder and database, and clients for its API and its pages. `data` is kept."""
    with tempfile.TemporaryDirectory(prefix="evalsite-benchmark-") as folder:
        environment = environment_for(data or Path(folder, "data")) | settings
        with listening(["evalsite", "serve"], environment, log) as server, signed_in(server) as site:
            yield site


@contextmanager
def signed_in(server: Program) -> Iterator[Site]:
    server.await_answer("/healthz")
    key, link = (
        subprocess.check_output([sys.executable, "-m", "evalsite", *command], env=server.environment, text=True).strip()
        for command in (["create-key", "--project", "Benchmark", "--role", "admin"], ["sign-in-link"])
    )
    headers = {"Authorization": f"Bearer {key}"}
    with (
        httpx.Client(base_url=f"{server.url}/api/v1", headers=headers, timeout=300, trust_env=False) as api,
        httpx.Client(base_url=server.url, timeout=300, trust_env=False) as pages,
    ):
        pages.get(httpx.URL(link).path)
        yield Site(api, pages, server)


@contextmanager
def provider(*options: str) -> Iterator[httpx.Client]:
    with (
        listening(["benchmarks.provider", *options], dict(os.environ)) as server,
        httpx.Client(base_url=server.url, trust_env=False) as client,
    ):
        server.await_answer("/stats")
        yield client


def environment_for(data: Path) -> dict[str, str]:
    ours = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
    return ours | {"EVALSITE_DATA_DIR": str(data)}


def database_url(data: Path) -> str:
    """Of the private PostgreSQL in that folder, for processes that stand for other machines."""
    return f"postgres://{postgres.ROLE}@/{postgres.DATABASE}?host={folders.socket_folder(data)}"
