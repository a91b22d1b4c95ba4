from datetime import timedelta

from django.db import connection

from jobs.chores import chore

BATCH = 200

MERGE = """
    WITH taken AS (
        DELETE FROM analysis_tally WHERE (eval_id, at) IN (
            SELECT eval_id, at FROM analysis_tally WHERE NOT merged ORDER BY id LIMIT %s
        ) RETURNING *
    ), written AS (
        INSERT INTO analysis_tally (eval_id, version_id, at, verdict, route, results, priced, cost, scores, merged)
        SELECT eval_id, version_id, at, verdict, route, sum(results), sum(priced), sum(cost), sum(scores), true
        FROM taken GROUP BY 1, 2, 3, 4, 5 HAVING sum(results) <> 0
    )
    SELECT count(*) FROM taken WHERE NOT merged
"""


@chore(every=timedelta(minutes=1))
def merge_tallies() -> bool:
    with connection.cursor() as cursor:
        cursor.execute(MERGE, [BATCH])
        return bool(cursor.fetchone()[0] >= BATCH)
