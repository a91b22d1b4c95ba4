"""The spans of one run tend to pass or fail together, so they say less of a rate than as many runs would."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import connection

# Of each version's newest results, so that the time does not grow with the traffic.
MOST_DECIDED, MOST_READ = 4000, 20_000

SQL = """
    SELECT version, spans, passed, count(*) FROM unnest(%(versions)s::bigint[]) AS version, LATERAL (
        SELECT count(*) AS spans, count(*) FILTER (WHERE verdict = 'passed') AS passed
        FROM (
            SELECT verdict, coalesce(run_id, target_id) AS run FROM (
                SELECT at, verdict, run_id, target_id FROM monitoring_result
                WHERE version_id = version ORDER BY target_id DESC LIMIT %(read)s
            ) AS newest WHERE verdict IN ('passed', 'failed') AND at >= %(since)s LIMIT %(most)s
        ) AS decided GROUP BY run
    ) AS runs GROUP BY 1, 2, 3
"""


class Runs(NamedTuple):
    """So many runs, which each have these counts."""

    spans: int
    passed: int
    runs: int = 1


def design_effects(version_ids: Collection[int], since: datetime) -> dict[int, float]:
    found = defaultdict(list)
    with connection.cursor() as cursor:
        cursor.execute(SQL, {"versions": list(version_ids), "since": since, "most": MOST_DECIDED, "read": MOST_READ})
        for version, *counts in cursor:
            found[version].append(Runs(*counts))
    return {version: design_effect(runs) for version, runs in found.items()}


def design_effect(kinds: Sequence[Runs]) -> float:
    """How many spans are worth one independent result: the rate's variance by runs, over that by spans.

    One made-up run that went wholly the other way is added, as a few runs that all passed prove no independence.
    """
    total = sum(spans * runs for spans, _, runs in kinds)
    rate = sum(passed * runs for _, passed, runs in kinds) / total
    size = sum(spans**2 * runs for spans, _, runs in kinds) / total  # of the run that a typical span is in
    contrary = max(rate, 1 - rate) ** 2 * size
    by_runs = sum((passed - rate * spans) ** 2 * runs for spans, passed, runs in kinds) + contrary * size
    by_spans = total * rate * (1 - rate) + contrary
    return min(max(by_runs / by_spans, 1.0), size)
