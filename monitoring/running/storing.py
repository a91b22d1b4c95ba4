"""Writing results by the batch. A target that is scored twice at once keeps the first."""

from typing import Any

import orjson
from django.db import connection

from history.locks import lock
from monitoring.models import Round
from traces.models import MODELS
from traces.spans import Level

RETENTION_LOCK = "storing results"

INSERT = """
    INSERT INTO monitoring_result AS old (
        project_id, eval_id, version_id, round_id, level, rescored, at, run_id,
        target_id, verdict, score, cost, route, reason, path, mishaps
    )
    SELECT %s, %s, %s, %s, %s, %s, target.*, new.*
    FROM json_to_recordset(%s::json) AS new (
        target_id bigint, verdict text, score float8, cost float8, route smallint[], reason text, path json, mishaps int
    ), LATERAL (SELECT started_at, {run} FROM {targets} WHERE id = new.target_id LIMIT 1) AS target
    ORDER BY new.target_id
    ON CONFLICT (version_id, target_id) DO {on_conflict}
    RETURNING target_id, id
"""
REPLACE = """
    UPDATE SET (round_id, verdict, score, cost, route, reason, path, mishaps, scored_at, rescored) = (
        excluded.round_id, excluded.verdict, excluded.score, excluded.cost, excluded.route, excluded.reason,
        excluded.path, excluded.mishaps, now(), old.rescored OR excluded.rescored
    ) WHERE old.verdict IN ('queued', 'errored')
"""


def write(round: Round, rows: list[dict[str, Any]], *, replacing: bool) -> dict[int, int]:
    """The ids of the results that were written, by target. A target that retention has taken gets none."""
    if not rows:
        return {}
    saved = round.version.eval
    run = "run_id" if saved.level == Level.SPAN else "NULL::bigint"
    table = MODELS[saved.level]._meta.db_table
    sql = INSERT.format(targets=table, run=run, on_conflict=REPLACE if replacing else "NOTHING")
    common: list[Any] = [saved.project_id, saved.pk, round.version_id, round.pk, saved.level, round.rescoring]
    once = list({row["target_id"]: row for row in rows}.values())
    lock(RETENTION_LOCK, shared=True)
    with connection.cursor() as cursor:
        cursor.execute(sql, [*common, orjson.dumps(once).decode()])
        return dict(cursor.fetchall())


def hold_off_storing() -> None:
    """Until this transaction ends, so that no result is written for a target that it deletes."""
    lock(RETENTION_LOCK)
