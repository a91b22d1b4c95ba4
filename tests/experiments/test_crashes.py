"""`kill -9` in the middle of a run, on a real server."""

import json
from contextlib import suppress

import psutil
import pytest

from tests.experiments.factories import NUMBER, STRONG, WEAK, accepted, counts, sums
from tests.support.provider import Answer, add_up
from tests.support.pumps import eventually

ROWS = 400


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


def children(server, name):
    return [child for child in psutil.Process(server.process.pid).children() if name in " ".join(child.cmdline())]


def a_worker(server):
    (keeper,) = children(server, "evalsite worker")
    kill([max(keeper.children(recursive=True), key=lambda process: len(process.net_connections("tcp")))])


def the_database(server):
    (postgres,) = children(server, "bin/postgres")
    kill([postgres, *postgres.children()])


def everything(server):
    supervisor = psutil.Process(server.process.pid)
    kill([supervisor, *supervisor.children(recursive=True)])
    server.process.wait()
    server.start()


@pytest.mark.parametrize("strike", [a_worker, the_database, everything])
def test_the_run_finishes_with_each_cell_exactly_once(own_server, mock, strike):
    mock.answer = lambda request: Answer(add_up(request), delay=0.05)
    with own_server.start().api("Crashes") as api:
        accepted(api.post("/providers", json={"name": "local", "kind": "openai", "base_url": mock.url}))
        file = ("qa.jsonl", "\n".join(map(json.dumps, sums(ROWS))))
        accepted(api.post("/datasets/import", data={"name": "qa", "expected": "expected"}, files={"file": file}))
        spec = {"dataset": "qa", "columns": [STRONG, WEAK], "scorers": [NUMBER]}
        path = f"/experiments/{accepted(api.post('/experiments', json=spec))['id']}"
        eventually(lambda: api.get(path).json()["progress"]["done"] > 100)
        strike(own_server)
        assert len(mock.requests) < 2 * ROWS

        def completed():
            reply = api.get(path)
            return reply.is_success and reply.json()["status"] == "completed" and reply.json()

        assert counts(eventually(completed, 90)) == [(ROWS, 0, 0, 0, 0), (0.8 * ROWS, 0.2 * ROWS, 0, 0, 0)]
        cells = api.get(f"{path}/cells", params={"limit": 1000}).json()["results"]
    assert [cell["position"] for cell in cells] == 2 * list(range(ROWS))
