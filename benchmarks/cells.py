"""Time a very large run against a small one, and cells that ask for more than an answer and a check."""

from collections.abc import Iterator
from typing import Any

from benchmarks import runs, servers
from benchmarks.table import Line

SMALL, LARGE = 5_000, 100_000
JUDGE = {"check": "judge", "provider": "small", "model": "judge"}
PYTHON = {"check": "python", "code": "def evaluate(output):\n    return len(output.split()) > 2"}
TOOLS = {
    "fixed": {"kind": "fixed", "reply": "Noted."},
    "Python": {"kind": "python", "code": "def note():\n    return {'noted': True}"},
}


def main() -> Iterator[Line]:
    with servers.evalsite() as site, servers.provider() as provider:
        spec = runs.prepare(site, provider, "small", SMALL) | {"baseline": None}
        runs.timed(site, spec | {"limit": 10})
        small = runs.timed(site, spec)
        yield Line(f"A run of {small.cells:,} cells", f"{small.rate:,.0f} cells/s")
        large = runs.timed(site, runs.prepare(site, provider, "large", LARGE))
        result = f"{large.rate:,.0f} cells/s, {large.rate / small.rate:.0%} of the small run's"
        yield Line(f"A run of {large.cells:,} cells", result, "80% or more", large.rate >= 0.8 * small.rate)
        yield Line("Its workers' peak memory", f"{large.peak_mb:.0f} MB", "under 400 MB", large.peak_mb < 400)
        for work, changes in _heavier(site, spec):
            timing = runs.timed(site, spec | changes)
            times = small.rate / timing.rate
            yield Line(work, f"{timing.rate:,.0f} cells/s, {times:.1f} times as long, {timing.peak_mb:.0f} MB")


def _heavier(site: servers.Site, spec: dict[str, Any]) -> Iterator[tuple[str, dict[str, Any]]]:
    yield "With a judge", {"scorers": [*spec["scorers"], JUDGE]}
    yield "With a Python scorer", {"scorers": [*spec["scorers"], PYTHON]}
    yield "With both", {"scorers": [*spec["scorers"], JUDGE, PYTHON]}
    yield "With 20 KB outputs", {"columns": [{"provider": "small", "model": f"long {name}"} for name in runs.MODELS]}
    for kind, tool in TOOLS.items():
        for name in runs.MODELS:
            step: dict[str, Any] = {"name": "sum", "provider": "small", "model": f"agent {name}", "tools": ["note"]}
            step |= {"messages": [{"role": "user", "content": "{{q}}"}]}
            site.call(
                "POST", "/agents", json={"name": kind + name, "steps": [step], "tools": [{"name": "note"} | tool]}
            )
        yield (
            f"Agents: two calls, a {kind} tool, a trace",
            {"columns": [{"agent": kind + name} for name in runs.MODELS]},
        )
