from uuid import UUID

from django.core.exceptions import ValidationError
from pydantic import ConfigDict
from rest_framework.request import Request
from typing_extensions import TypedDict

from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Query, filled
from experiments.api.shapes import AtRevision
from experiments.comparison.standings import Standing, Standings
from experiments.lookup import find_revision


class Weights(AtRevision):
    model_config = ConfigDict(extra="allow")


class MetricJson(TypedDict):
    value: float
    scaled: float
    scenarios: int


class RankedColumnJson(TypedDict):
    id: UUID
    label: str
    rank: int
    rating: float
    pass_rate: float | None
    on_frontier: bool | None
    metrics: dict[str, MetricJson]


class RankingJson(TypedDict):
    weights: dict[str, float]
    left_out: list[str]
    certain: bool
    p: float | None
    unranked: list[UUID]
    columns: list[RankedColumnJson]


def _ranked(place: Standing) -> RankedColumnJson:
    metrics = {one.key: {"value": mean, "scaled": scaled, "scenarios": one.rows} for one, mean, scaled in place.values}
    return filled(RankedColumnJson, place, id=place.column.pk, label=place.column.label, metrics=metrics)


class Ranking(Endpoint):
    def get(self, request: Request, pk: UUID, query: Query[Weights]) -> RankingJson:
        """Rank columns.

        Any key of the reply's `weights` may be a query parameter, which sets that weight.
        """
        standings = Standings(find_revision(self.actor.project, pk, query.read().revision), query.raw)
        if unknown := query.raw.keys() - standings.weights.keys() - {"revision"}:
            raise ValidationError(dict.fromkeys(unknown, f"The weights are: {', '.join(standings.weights)}."))
        return {
            "weights": {metric.key: standings.weights[metric.key] for metric in standings.metrics},
            "left_out": [metric.key for metric in standings.left_out],
            "certain": standings.certain,
            "p": standings.lead.p if standings.lead else None,
            "unranked": [column.pk for column in standings.unranked],
            "columns": [_ranked(place) for place in standings.places],
        }
