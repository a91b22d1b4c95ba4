"""Each import and export format, each rerun and each client call, at a usual size and at ten times that."""

import argparse
import csv
import io
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import xlsxwriter
from evalsite_client import Client

from benchmarks import servers
from benchmarks.large import seeding
from benchmarks.table import Line

Steps = Iterator[tuple[str, Callable[[], object]]]

EXPORTS = ("csv", "xlsx", "jsonl", "chat")
MOST_GROWTH = 12  # ten, and room for noise
TOO_QUICK_TO_JUDGE = 0.2  # seconds


def main() -> Iterator[Line]:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000, help="the usual size")
    parser.add_argument("--only", default="", help="a regular expression for the groups: files, reruns, client")
    asked = parser.parse_args()
    sizes = asked.rows, 10 * asked.rows
    with servers.evalsite() as site, servers.provider() as provider:
        site.call("POST", "/providers", json={"name": "mock", "base_url": f"{provider.base_url}/v1"})
        for name, steps in {"files": _files, "reruns": _reruns, "client": _client}.items():
            if re.search(asked.only, name):
                # The first, at a few rows, pays for what a new process loads.
                _, usual, large = (dict(_timed(site, steps(site, rows))) for rows in (20, *sizes))
                yield from (
                    _line(f"{work}: {sizes[0]:,} and {sizes[1]:,} rows", usual[work], large[work]) for work in usual
                )


def _timed(site: servers.Site, steps: Steps) -> Iterator[tuple[str, tuple[float, float]]]:
    for work, step in steps:
        cpu, began = site.cpu_seconds() + time.process_time(), time.perf_counter()
        step()
        yield work, (time.perf_counter() - began, time.process_time() + site.cpu_seconds() - cpu)


def _line(work: str, usual: tuple[float, float], large: tuple[float, float]) -> Line:
    growth = large[0] / usual[0]
    result = f"{usual[0]:.2f} and {large[0]:.2f} s, {growth:.1f}x (CPU {usual[1]:.2f} and {large[1]:.2f} s)"
    return Line(work, result, f"at most {MOST_GROWTH}x", growth <= MOST_GROWTH or large[0] < TOO_QUICK_TO_JUDGE)


def _files(site: servers.Site, count: int) -> Steps:
    for kind, (filename, content) in _contents(list(seeding.rows(count))).items():
        fields = {"name": f"{kind} {count}"} | ({} if kind == "chat" else {"expected": "answer"})
        send = partial(site.call, "POST", "/datasets/import", files={"file": (filename, content)})
        yield f"Import {kind}", partial(send, data=fields)
        if kind == "csv":
            yield "Import the same again", partial(send, data=fields)
            yield "Import in place of it", partial(send, data=fields | {"mode": "replace"})
    dataset = f"/datasets/csv {count}"
    for form in EXPORTS:
        yield f"Export rows as {form}", partial(_download, site, f"{dataset}/export", form)
    yield "Tag every row", partial(site.call, "POST", f"{dataset}/rows/edit", json={"where": {}, "add_tags": ["seen"]})
    yield "List the changes", partial(site.call, "GET", f"{dataset}/changes?before=1")
    yield "Cut a version", partial(site.call, "POST", f"{dataset}/versions", json={})
    yield "Restore a version", partial(site.call, "POST", f"{dataset}/versions/1/restore", json={})


def _contents(rows: list[dict[str, str]]) -> dict[str, tuple[str, bytes]]:
    table = [list(rows[0]), *(list(row.values()) for row in rows)]
    book = io.BytesIO()
    with xlsxwriter.Workbook(book) as workbook:
        sheet = workbook.add_worksheet()
        for number, row in enumerate(table):
            sheet.write_row(number, 0, row)

    def delimited(separator: str) -> str:
        text = io.StringIO()
        csv.writer(text, delimiter=separator).writerows(table)
        return text.getvalue()

    turns = {"system": "context", "user": "question", "assistant": "answer"}
    chats = ({"messages": [{"role": role, "content": row[name]} for role, name in turns.items()]} for row in rows)
    return {
        "csv": ("rows.csv", delimited(",").encode()),
        "csv, Windows-1252": ("rows.csv", delimited(";").replace("What is", "Qué es").encode("cp1252")),
        "tsv": ("rows.tsv", delimited("\t").encode()),
        "xlsx": ("rows.xlsx", book.getvalue()),
        "json": ("rows.json", json.dumps(rows).encode()),
        "jsonl": ("rows.jsonl", "\n".join(map(json.dumps, rows)).encode()),
        "chat": ("rows.jsonl", "\n".join(map(json.dumps, chats)).encode()),
    }


def _download(site: servers.Site, path: str, form: str) -> None:
    assert site.api.get(path, params={"format": form}).raise_for_status().content


def _reruns(site: servers.Site, count: int) -> Steps:
    name, made = f"reruns {count}", []
    file = {"file": ("rows.jsonl", "\n".join(map(json.dumps, seeding.rows(count))))}
    site.call("POST", "/datasets/import", files=file, data={"name": name, "expected": "answer"})
    columns = [{"provider": "mock", "model": model, "inputs": ["question"]} for model in ("strong", "weak", "other")]
    settings = {"columns": columns[:2], "scorers": seeding.SCORERS, "concurrency": 64}

    def post(path: str, **body: Any) -> None:
        made.append(site.finished(site.call("POST", path, json=body)))
        assert made[-1]["status"] == "completed", made[-1]

    yield "Run two columns", partial(post, "/experiments", dataset=name, **settings)
    run = f"/experiments/{made[0]['id']}"
    for form in EXPORTS:
        yield f"Export results as {form}", partial(_download, site, f"{run}/export", form)
    for what, body in {
        "one cell": {"position": 0, "column": made[0]["columns"][0]["id"]},
        "errored cells, of none": {"only": "errored"},
        "a scorer": {"scorer": made[0]["scorers"][0]["name"]},
        "a column": {"column": made[0]["columns"][0]["id"]},
        "everything": {},
    }.items():
        yield f"Rerun {what}", partial(post, f"{run}/rerun", **body)
    settings["scorers"] = [*seeding.SCORERS, {"check": "contains", "value": "1"}]
    yield "Add a scorer", partial(post, f"{run}/edit", **settings)
    yield "Add a column", partial(post, f"{run}/edit", **settings | {"columns": columns})
    post("/experiments/ingest", dataset=name, outputs=seeding.outputs(count, 4), scorers=seeding.SCORERS)
    yield "Score like another run", partial(post, f"/experiments/{made[-1]['id']}/rescore-like", like=made[0]["id"])
    yield (
        "Save outputs as Expected",
        partial(site.call, "POST", f"{run}/save-outputs", json={"fill_empty_only": False}),
    )
    yield "Delete a run", lambda: site.api.delete(run).raise_for_status()


def _client(site: servers.Site, count: int) -> Steps:
    client = Client(str(site.api.base_url), site.api.headers["Authorization"].removeprefix("Bearer "))
    name, rows, outputs = f"client {count}", list(seeding.rows(count)), seeding.outputs(count, 4)
    scored: dict[str, Any] = {"scorers": seeding.SCORERS, "baseline": None}
    columns = [{"provider": "mock", "model": "strong", "inputs": ["question"]}]
    messages = [{"role": "user", "content": " ".join(row["topic"] for row in rows)}]
    with tempfile.TemporaryDirectory() as folder:
        calls: dict[str, Callable[[], object]] = {
            "push_dataset": lambda: client.push_dataset(name, rows, expected="answer"),
            "get_rows": lambda: client.get_rows(name),
            "get_frame": lambda: client.get_frame(name),
            "save_dataset": lambda: client.save_dataset(name, Path(folder, "rows.csv")),
            "ingest_experiment": lambda: client.ingest_experiment(name, outputs, name=f"{name} a", **scored),
            "evaluate": lambda: client.evaluate(name, lambda _: "2", name=f"{name} b", progress=False, **scored),
            "run_experiment": lambda: client.run_experiment(name, columns, concurrency=64, progress=False, **scored),
            "get_experiment": lambda: client.get_experiment(f"{name} a"),
            "get_cells": lambda: list(client.get_cells(f"{name} a")),
            "compare": lambda: client.compare(f"{name} a", f"{name} b"),
            "pin": lambda: client.pin(f"{name} a"),
            "gate": lambda: client.gate(f"{name} b"),
            "push_prompt": lambda: client.push_prompt(f"prompt-{count}", messages),
            "get_prompt": lambda: client.get_prompt(f"prompt-{count}", version=1),
        }
        yield from ((f"Client {call}", step) for call, step in calls.items())
