"""An eval's results by version and bucket of time, summed from their tallies."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from itertools import pairwise
from typing import Self

from django.db import connection

from analysis.clustering import design_effects
from evals.models import Eval
from evals.statistics import wilson
from monitoring.models import State
from traces.spans import Level

Route = tuple[int, ...]

SQL = """
    SELECT width_bucket(at, %(edges)s::timestamptz[]) - 1, version_id, verdict, route,
        sum(results)::bigint, sum(priced)::bigint, sum(cost)::float8, sum(scores)::float8
    FROM analysis_tally WHERE eval_id = %(eval)s AND at >= %(start)s AND at < %(end)s
    GROUP BY 1, 2, 3, 4 HAVING sum(results) > 0
"""


@dataclass
class Totals:
    verdicts: Counter[str] = field(default_factory=Counter)
    routes: Counter[Route] = field(default_factory=Counter)
    cost: float = 0.0
    unpriced: int = 0
    scores: float = 0.0
    design_effect: float = 1.0  # how many of its results are worth one that is independent

    def __iadd__(self, other: "Totals") -> Self:
        self.verdicts.update(other.verdicts)
        self.routes.update(other.routes)
        self.cost += other.cost
        self.unpriced += other.unpriced
        self.scores += other.scores
        self.design_effect = max(self.design_effect, other.design_effect)
        return self

    @property
    def results(self) -> int:
        return self.verdicts.total()

    @property
    def passed(self) -> int:
        return self.verdicts[State.PASSED]

    @property
    def decided(self) -> int:
        return self.passed + self.verdicts[State.FAILED]

    @property
    def errored(self) -> int:
        return self.verdicts[State.ERRORED]

    @property
    def left_out(self) -> int:
        return self.results - self.decided

    @property
    def pass_rate(self) -> float | None:
        return self.passed / self.decided if self.decided else None

    @property
    def interval(self) -> tuple[float, float] | None:
        worth = max(1.0, self.decided / self.design_effect)
        return wilson(self.passed / self.decided, worth) if self.decided else None

    @property
    def mean_score(self) -> float | None:
        return self.scores / self.decided if self.decided else None

    @property
    def known_cost(self) -> float | None:
        return None if self.unpriced and not self.cost else self.cost


@dataclass
class Timeline:
    buckets: list[tuple[datetime, datetime]]
    series: dict[int, list[Totals]]  # by the id of each version that has results

    def whole(self, version_id: int) -> Totals:
        totals = Totals()
        for bucket in self.series.get(version_id, ()):
            totals += bucket
        return totals

    def reach(self, version_id: int) -> tuple[datetime, datetime]:
        """From its first bucket with results to its last."""
        used = [span for span, totals in zip(self.buckets, self.series[version_id], strict=True) if totals.results]
        return used[0][0], used[-1][1]


def timeline_of(saved: Eval, edges: list[datetime]) -> Timeline:
    series: defaultdict[int, list[Totals]] = defaultdict(lambda: [Totals() for _ in edges[1:]])
    with connection.cursor() as cursor:
        cursor.execute(SQL, {"edges": edges, "eval": saved.pk, "start": edges[0], "end": edges[-1]})
        for bucket, version, verdict, route, count, priced, cost, scores in cursor:
            routes = Counter({tuple(route): count})
            series[version][bucket] += Totals(Counter({verdict: count}), routes, cost, count - priced, scores)
    if saved.level == Level.SPAN:
        for version, effect in design_effects(series, edges[0]).items():
            for totals in series[version]:
                totals.design_effect = effect
    return Timeline(list(pairwise(edges)), dict(series))
