"""A run's ranking: its cells read into metrics, and each column's standing under some weights."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from django.core.exceptions import ValidationError

from experiments.comparison.pairing import sampling_order
from experiments.comparison.scenarios import Scenarios
from experiments.comparison.sides import Side, read_cells, read_rows
from experiments.models import Column, Revision, Scorer
from experiments.ranking import MAX_WEIGHT, Metric, Ranking, frontier

# Each with its label and its weight by default: enough to decide between columns of about the same quality.
EXPENSES = {
    "latency_ms": ("Latency", 1),
    "output_tokens": ("Completion tokens", 0),
    "tokens": ("Total tokens", 0),
    "cost": ("Cost", 1),
}


class Measured(NamedTuple):
    columns: list[int]  # the indexes of those that have an answer
    metrics: list[Metric]
    pass_rate: Metric


@dataclass
class Standing:
    column: Column
    rank: int
    rating: float
    values: list[tuple[Metric, float, float]]  # a metric, its mean, and that scaled from 0 to 1
    pass_rate: float | None
    cost: float | None
    on_frontier: bool | None
    not_scored: int


class Standings:
    def __init__(self, revision: Revision, weights: Mapping[str, Any]) -> None:
        """`weights` may name each metric's key. Other names are ignored."""
        columns, metrics, self.pass_rate = (_measure if revision.job.active else _measure_ended)(revision)
        self.unranked = [column for index, column in enumerate(revision.columns) if index not in columns]
        self.left_out = [metric for metric in metrics if not metric.rows]
        self.metrics = [metric for metric in metrics if metric.rows]
        self.weights = {metric.key: _weight(weights, metric.key) for metric in metrics}
        ranking = Ranking(self.metrics, self.weights, len(columns), revision.stopped_early)
        self.rated = bool(ranking.shares)
        self.lead = ranking.lead
        rates = self.pass_rate.means if self.pass_rate.rows else None
        costs = next((metric.means for metric in self.metrics if metric.key == "cost"), None)
        best = frontier(rates, costs) if rates and costs else None
        self.places = [
            Standing(
                column := revision.columns[columns[index]],
                ranking.rank(index),
                ranking.ratings[index],
                [(metric, metric.means[index], metric.scaled[index]) for metric in self.metrics],
                rates[index] if rates else None,
                costs[index] if costs else None,
                best[index] if best else None,
                not_scored=Side(column, revision).lost,
            )
            for index in ranking.order
        ]

    @property
    def certain(self) -> bool:
        """Whether the first can be told from the second."""
        return self.lead is not None and self.lead.certain


def _weight(weights: Mapping[str, Any], key: str) -> float:
    try:
        weight = float(weights.get(key, EXPENSES[key][1] if key in EXPENSES else MAX_WEIGHT))
    except ValueError:
        weight = -1
    if not 0 <= weight <= MAX_WEIGHT:
        raise ValidationError({key: f"A weight is a number from 0 to {MAX_WEIGHT}."})
    return weight


def _measure(revision: Revision) -> Measured:
    experiment, scorers = revision.experiment, revision.scorers
    answering = [index for index, column in enumerate(revision.columns) if revision.tally(column).answered]
    order = sampling_order(read_rows(experiment))
    sides = [
        Scenarios.of(
            read_cells(revision.cells(revision.columns[index]), range(len(scorers))),
            experiment.row_count,
            experiment.repetitions,
            required=[scorer.required for scorer in scorers],
            even=experiment.repetitions,
            sampled=revision.stopped_early,
        ).at(order)
        for index in answering
    ]

    def metric(key: str, label: str, values: list[Any]) -> Metric:
        return Metric(key, label, np.array(values or [[np.nan]]), less_is_better=key in EXPENSES)

    def scored(index: int, scorer: Scorer) -> Metric:
        values = [side.scorer_scores[:, index] for side in sides]
        if scorer.lower_is_better:
            return metric(f"eval:{scorer.name}", f"1 − {scorer.name_of_mean}", [1 - one for one in values])
        return metric(f"eval:{scorer.name}", scorer.name, values)

    evals = [scored(index, scorer) for index, scorer in enumerate(scorers)]
    expenses = [metric(key, label, [getattr(side, key) for side in sides]) for key, (label, _) in EXPENSES.items()]
    return Measured(answering, evals + expenses, metric("pass_rate", "Pass rate", [side.pass_rate for side in sides]))


_measure_ended = lru_cache(maxsize=4)(_measure)  # so that moving a weight reads no cell
