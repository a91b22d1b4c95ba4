"""Time a start on an existing data folder, and then weigh the server while nothing happens."""

import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

from benchmarks import runs, servers
from benchmarks.programs import cpu_seconds, listening
from benchmarks.table import Line

IDLE_SECONDS = 30


def main() -> Iterator[Line]:
    with tempfile.TemporaryDirectory(prefix="evalsite-benchmark-") as folder:
        with servers.evalsite(Path(folder, "data")):
            pass
        began = time.perf_counter()
        with listening(["evalsite", "serve"], servers.environment_for(Path(folder, "data"))) as server:
            server.await_answer("/healthz")
            server.await_answer("/sign-in/")
            seconds = time.perf_counter() - began
            yield Line("Warm start to first page", f"{seconds:.1f} s", "under 5 s", seconds < 5)
            time.sleep(5)
            processes = [server.process, *server.process.children(recursive=True)]
            before = cpu_seconds(processes)
            time.sleep(IDLE_SECONDS)
            share = (cpu_seconds(processes) - before) / IDLE_SECONDS
            memory = runs.megabytes(processes)
    yield Line("Idle: memory of all processes", f"{memory:.0f} MB", "under 500 MB", memory < 500)
    yield Line("Idle: processor", f"{share:.1%} of a core", "under 2%", share < 0.02)
