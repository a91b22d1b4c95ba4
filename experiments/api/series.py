from datetime import datetime
from uuid import UUID

from rest_framework.request import Request
from typing_extensions import TypedDict

from datasets.models import Dataset
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Page, filled
from experiments.comparison.series import Point, Rate, points, series_of
from experiments.comparison.shapes import ComparisonJson


class RateJson(TypedDict):
    id: UUID
    label: str
    pass_rate: float | None
    scored: int
    total: int
    low: float | None
    high: float | None


class PointJson(TypedDict):
    id: UUID
    number: int
    name: str
    created_at: datetime
    changed: list[str]
    verdict: ComparisonJson | None
    columns: list[RateJson]


def _rate(rate: Rate) -> RateJson:
    low, high = rate.interval or (None, None)
    return filled(RateJson, rate.tally, id=rate.column.pk, label=rate.column.label, low=low, high=high)


def _point(point: Point) -> PointJson:
    return filled(
        PointJson,
        point.experiment,
        changed=[change.dimension for change in point.changes or ()],
        verdict=point.verdict and point.verdict.as_json(),
        columns=[_rate(rate) for rate in point.rates],
    )


class Series(Endpoint):
    def get(self, request: Request, name: str) -> Page[PointJson]:
        """List a dataset's runs."""
        runs = self.paged(series_of(Dataset.find(self.actor.project, name)), lambda run: run, "-number")
        return {"results": [_point(point) for point in points(runs["results"])], "next": runs["next"]}
