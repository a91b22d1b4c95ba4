"""Two versions on the targets that both scored."""

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from django.db import connection

from analysis.timeline import Timeline
from evals.models import EvalVersion
from evals.statistics import Difference, permutation
from monitoring.models import DECIDED, State

MOST = 20_000  # enough to know a gap to half a point
EXAMPLES = 10

SQL = """
    SELECT one.verdict, other.verdict, count(*),
        (array_agg(one.id ORDER BY one.at DESC) FILTER (WHERE one.verdict <> other.verdict))[:%(examples)s],
        array_agg(coalesce(other.run_id, one.target_id)) FILTER (WHERE one.verdict <> other.verdict)
    FROM (
        SELECT id, at, target_id, verdict FROM monitoring_result
        WHERE eval_id = %(eval)s AND version_id = %(one)s AND at >= %(start)s AND at < %(end)s
        ORDER BY at DESC LIMIT %(most)s
    ) AS one LEFT JOIN LATERAL (
        SELECT verdict, run_id FROM monitoring_result
        WHERE version_id = %(other)s AND target_id = one.target_id LIMIT 1
    ) AS other ON true
    GROUP BY 1, 2
"""


@dataclass
class Pairing:
    counts: Counter[tuple[str, str]]  # by the baseline's verdict and the candidate's
    examples: dict[int, tuple[str, str]]  # the newest results that went from pass to fail or back
    moves: Counter[int]  # gains less losses, for each run of spans or each other target
    partial: bool  # whether there were too many to take them all

    @property
    def fail_to_pass(self) -> int:
        return self.counts[State.FAILED, State.PASSED]

    @property
    def pass_to_fail(self) -> int:
        return self.counts[State.PASSED, State.FAILED]

    @property
    def both_pass(self) -> int:
        return self.counts[State.PASSED, State.PASSED]

    @property
    def targets(self) -> int:
        return sum(self.counts[before, after] for before in DECIDED for after in DECIDED)

    @property
    def not_comparable(self) -> int:
        return self.counts.total() - self.targets

    @property
    def rates(self) -> tuple[float, float]:
        return (self.both_pass + self.pass_to_fail) / self.targets, (self.both_pass + self.fail_to_pass) / self.targets

    @property
    def difference(self) -> Difference:
        """The spans of one run tend to move together, so they count as one piece of evidence."""
        moves = np.array(list(self.moves.values()), dtype=float)
        p = permutation(moves)
        return Difference(self.targets, float(moves.sum()) / self.targets, float(moves @ moves), p, p)


def pair(baseline: EvalVersion, candidate: EvalVersion, timeline: Timeline) -> Pairing | None:
    """None if no target has a pass or a fail from both. It goes through the one with fewer results, newest first."""
    if not {baseline.pk, candidate.pk} <= timeline.series.keys():
        return None
    starts, ends = zip(timeline.reach(baseline.pk), timeline.reach(candidate.pk), strict=True)
    one, other = sorted([baseline.pk, candidate.pk], key=lambda pk: timeline.whole(pk).results)
    bounds: dict[str, Any] = {"start": max(starts), "end": min(ends), "most": MOST, "examples": EXAMPLES}
    with connection.cursor() as cursor:
        cursor.execute(SQL, {"eval": baseline.eval_id, "one": one, "other": other, **bounds})
        rows = cursor.fetchall()
    found = Pairing(Counter(), {}, Counter(), partial=sum(row[2] for row in rows) == MOST)
    for first, second, count, ids, runs in rows:
        move = (first, second) if one == baseline.pk else (second, first)
        if second:
            found.counts[move] = count
        if {first, second} == set(DECIDED):
            found.examples |= dict.fromkeys(ids, move)
            (found.moves.update if move[1] == State.PASSED else found.moves.subtract)(runs)
    return found if found.targets else None
