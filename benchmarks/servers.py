"""Throw-away servers on loopback: Evalsite, and the stand-in for a provider."""

import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import httpx
import psutil
import psycopg

from evalsite.server import folders, postgres

START_SECONDS = 180


class Site(NamedTuple):
    api: httpx.Client
    pages: httpx.Client  # signed in as the owner
    process: psutil.Process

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
        total = 0.0
        for process in [self.process, *self.process.children(recursive=True)]:
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])  # its own, and that of children that have ended
        return total

    def database(self) -> psycopg.Connection[Any]:
        host = folders.socket_folder(Path(self.process.environ()["EVALSITE_DATA_DIR"]))
        return psycopg.connect(host=str(host), dbname=postgres.DATABASE, user=postgres.ROLE, autocommit=True)

    def workers(self) -> list[psutil.Process]:
        """The worker command's process, and all of django-q2's below it."""
        [cluster] = [child for child in self.process.children() if "worker" in child.cmdline()]
        return [cluster, *cluster.children(recursive=True)]


@contextmanager
def evalsite(data: Path | None = None) -> Iterator[Site]:
    """A server with its own data folder and database, and clients for its API and its pages. `data` is kept."""
    with tempfile.TemporaryDirectory(prefix="evalsite-benchmark-") as folder:
        environment = {name: value for name, value in os.environ.items() if name != "DATABASE_URL"}
        environment["EVALSITE_DATA_DIR"] = str(data or f"{folder}/data")
        with _serving(["evalsite", "serve"], "/healthz", environment) as (url, process):
            key, link = (
                subprocess.check_output(
                    [sys.executable, "-m", "evalsite", *command], env=environment, text=True
                ).strip()
                for command in (["create-key", "--project", "Benchmark", "--role", "admin"], ["sign-in-link"])
            )
            headers = {"Authorization": f"Bearer {key}"}
            with (
                httpx.Client(base_url=f"{url}/api/v1", headers=headers, timeout=300, trust_env=False) as api,
                httpx.Client(base_url=url, timeout=300, trust_env=False) as pages,
            ):
                pages.get(httpx.URL(link).path)
                yield Site(api, pages, process)


@contextmanager
def provider(*options: str) -> Iterator[httpx.Client]:
    with (
        _serving(["benchmarks.provider", *options], "/stats", dict(os.environ)) as (url, _),
        httpx.Client(base_url=url, trust_env=False) as client,
    ):
        yield client


@contextmanager
def _serving(module: list[str], ready_path: str, environment: dict[str, str]) -> Iterator[tuple[str, psutil.Process]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url, deadline = f"http://127.0.0.1:{port}", time.monotonic() + START_SECONDS
    command = [sys.executable, "-m", *module, "--port", str(port)]
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        try:
            while not _answers(url + ready_path):
                if process.poll() is not None or time.monotonic() > deadline:
                    sys.exit(f"{module[0]} did not start.")
                time.sleep(0.1)
            yield url, psutil.Process(process.pid)
        finally:
            process.terminate()


def _answers(url: str) -> bool:
    with suppress(httpx.TransportError):
        return httpx.get(url, trust_env=False).is_success
    return False
