"""Time an eval's Analysis and Trust pages, and an alert's check, over a week of results by two versions.

The results are written straight to the database. `python -m benchmarks monitoring` times the making of real ones.
"""

import argparse
import time
from pathlib import Path

import psycopg

from benchmarks import servers
from evalsite.server import folders, postgres

# Version 2 scores the newer three fifths of the targets and version 1 the older, so they share a fifth.
FILL = """
    INSERT INTO monitoring_result (
        project_id, eval_id, version_id, round_id, level, target_id, at,
        rescored, verdict, score, cost, route, reason, path
    )
    SELECT project_id, eval_id, version.id, 0, 'span', n, now() - interval '6 days' * (1 - n / %(targets)s::float),
        false, CASE WHEN passes THEN 'passed' ELSE 'failed' END, passes::int, 0.0001,
        ARRAY[0, 2 - passes::int], 'A reason of about the usual length for a check.', '[]'
    FROM generate_series(1, %(targets)s) AS n, evals_evalversion AS version JOIN evals_eval ON evals_eval.id = eval_id,
        LATERAL (SELECT abs(hashint4(n * number)) %% 10 < 8 AS passes) AS lot
    WHERE CASE number WHEN 1 THEN n <= 0.6 * %(targets)s ELSE n > 0.4 * %(targets)s END ORDER BY n
"""
CHECK = {"id": "check", "kind": "json_valid", "routes": {"pass": "pass", "fail": "fail"}}
GRAPH = {"steps": [CHECK, *({"id": end, "kind": "verdict", "options": {"verdict": end}} for end in ("pass", "fail"))]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--results", type=int, default=1_000_000)
    results = parser.parse_args().results
    with servers.evalsite() as site:
        for _ in range(2):
            saved = site.call("POST", "/evals", json={"name": "valid", "graph": GRAPH})
        host = folders.socket_folder(Path(site.process.environ()["EVALSITE_DATA_DIR"]))
        with psycopg.connect(host=str(host), dbname=postgres.DATABASE, user=postgres.ROLE, autocommit=True) as database:
            written = database.execute(FILL, {"targets": round(results / 1.2)}).rowcount
            database.execute("VACUUM ANALYZE")
        print(f"{written:,} results")
        rule = {"name": "drop", "eval": "valid", "metric": "pass_rate", "threshold": 0.5, "window_minutes": 1440}
        for name, path, body in (
            ("draw a sample", "/evals/valid/sample", {}),
            ("check a day's rule", "/alerts/rules", rule),
        ):
            began = time.perf_counter()
            site.call("POST", path, json=body)
            print(f"{name:24}{1000 * (time.perf_counter() - began):6.0f} ms")
        for page in ("analysis/?period=24h", "analysis/?period=7d", "analysis/?period=90d", "trust/"):
            milliseconds = site.page_milliseconds(f"/p/benchmark/evals/{saved['id']}/{page}")
            print(f"{page:24}{milliseconds:6.0f} ms")
