"""Time an eval's Analysis and Trust pages, and searches of traces by its results, over six days of traffic.

One real run is copied in the database. `python -m benchmarks monitoring` times the making of real results.
"""

import argparse
from typing import Any

import psycopg

from benchmarks import servers, traces

CHECK = {"id": "check", "kind": "json_valid", "routes": {"pass": "pass", "fail": "fail"}}
GRAPH = {"steps": [CHECK, *({"id": end, "kind": "verdict", "options": {"verdict": end}} for end in ("pass", "fail"))]}
FIRST_ID = 100  # above those of the real run
QUERIES = {
    name: {"conditions": [{"field": "eval", "key": "valid", "op": op, "value": verdict}]}
    for name, op, verdict in (
        ("common", "is", "passed"),
        ("rare", "is", "errored"),
        ("only old", "is", "failed"),
        ("is not, old", "is_not", "passed"),
    )
}

# Version 1 scores the older three fifths and version 2 the newer. Only the oldest fifth has failures.
RESULTS = """
    INSERT INTO monitoring_result (
        project_id, eval_id, version_id, round_id, level, target_id, run_id, at, scored_at,
        rescored, verdict, score, cost, route, reason, path
    )
    SELECT span.project_id, eval_id, version.id, 0, 'span', span.id, run_id, started_at, started_at, false,
        CASE WHEN span.id %% 20000 = 0 THEN 'errored' WHEN fails THEN 'failed' ELSE 'passed' END,
        1 - fails::int, 0.0001, ARRAY[0, 1 + fails::int], 'A reason of about the usual length for a check.', '[]'
    FROM traces_span AS span, evals_evalversion AS version,
        LATERAL (SELECT span.id < 0.2 * %(spans)s AND span.id %% 100 < 50 AS fails) AS lot
    WHERE CASE number WHEN 1 THEN span.id <= 0.6 * %(spans)s ELSE span.id > 0.4 * %(spans)s END
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--spans", type=int, default=1_000_000)
    spans = parser.parse_args().spans
    with servers.evalsite() as site:
        for _ in range(2):
            saved = site.call("POST", "/evals", json={"name": "valid", "graph": GRAPH})
        traces.send_runs(site, traces.requests_for(1))
        with site.database() as database:
            _copy_traffic(database, spans)
            results = database.execute(RESULTS, {"spans": spans}).rowcount
            database.execute("VACUUM ANALYZE")
        print(f"{spans:,} spans and {results:,} results. Median ms, where the target is 500:")
        for page in ("analysis/?period=24h", "analysis/?period=7d", "analysis/?period=90d", "trust/", "results/"):
            milliseconds = site.page_milliseconds(f"/p/benchmark/evals/{saved['id']}/{page}")
            print(f"{page:24}{milliseconds:6.0f}")
        print("Trace search by eval result:")
        traces.time_queries(site, QUERIES)


def _copy_traffic(database: psycopg.Connection[Any], spans: int) -> None:
    """Five spans to a run and four runs to a conversation, numbered in the order of time."""
    for table, size, own in (
        ("traces_conversation", 20, {"name": "'copy ' || n", "quiet_at": "NULL"}),
        ("traces_run", 5, {"trace_id": "md5(n::text)", "conversation_id": "n / 4", "quiet_at": "NULL"}),
        ("traces_span", 1, {"span_id": "lpad(n::text, 16, '0')", "run_id": "n / 5", "terms": "''"}),
    ):
        names = [column.name for column in database.execute(f"SELECT * FROM {table} LIMIT 0").description or ()]
        own |= {"id": "n", "started_at": f"now() - interval '6 days' * (1 - (n * {size} - {FIRST_ID}) / {spans}.0)"}
        values = ", ".join(own.get(name, f'real."{name}"') for name in names)
        database.execute(
            f"INSERT INTO {table} SELECT {values} FROM (SELECT * FROM {table} ORDER BY id DESC LIMIT 1) AS real, "
            f"generate_series({FIRST_ID // size}, {(FIRST_ID + spans) // size - 1}) AS n"
        )
