from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework.request import Request
from typing_extensions import TypedDict

from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, filled
from experiments.actions import pairwise
from experiments.api.compare import ComparisonEndpoint, PairQuery
from experiments.api.shapes import ForecastJson
from experiments.comparison.preference import Winner
from experiments.models import Judging
from jobs.models import Status


class WinRateJson(TypedDict):
    rate: float
    low: float
    high: float
    p: float


class JudgingJson(TypedDict):
    id: UUID
    status: Status
    done: int
    total: int
    error: str | None
    model: str
    rubric: str
    counts: dict[Winner, int]
    win_rate: WinRateJson | None
    certain: bool
    incomplete: bool
    cost: float | None


class PreferenceJson(TypedDict):
    row: int
    winner: Winner
    reasons: list[str]


def judging_json(judging: Judging) -> JudgingJson:
    job, certain = judging.job, bool(judging.margin and judging.margin.certain)
    return filled(
        JudgingJson,
        judging,
        status=job.status,
        done=job.done,
        total=job.total,
        error=job.error or None,
        certain=certain,
    )


class Judgings(ComparisonEndpoint):
    def get(self, request: Request, pair: Query[PairQuery]) -> Page[JudgingJson]:
        """List pairwise judgings."""
        return self.paged(Judging.objects.filter(comparison=self.comparison(pair)), judging_json, "-job_id")

    def post(self, request: Request, pair: Query[PairQuery], body: Body[pairwise.Request]) -> Created[JudgingJson]:
        """Start a pairwise judging."""
        judging = pairwise.judge_pairs(*self.sides(pair), pairwise.Request.read(body.raw), actor=self.actor)
        return judging_json(judging)


class JudgingPreview(ComparisonEndpoint):
    def post(self, request: Request, pair: Query[PairQuery], body: Body[pairwise.Request]) -> ForecastJson:
        """Preview a pairwise judging."""
        forecast = pairwise.forecast_pairs(*self.sides(pair), pairwise.Request.read(body.raw), actor=self.actor)
        return filled(ForecastJson, forecast)


class JudgingEndpoint(Endpoint):
    def find(self, pk: UUID) -> Judging:
        return get_object_or_404(Judging, job__project=self.actor.project, pk=pk)


class JudgingDetail(JudgingEndpoint):
    def get(self, request: Request, pk: UUID) -> JudgingJson:
        """Get a pairwise judging."""
        return judging_json(self.find(pk))


class Preferences(JudgingEndpoint):
    def get(self, request: Request, pk: UUID) -> Page[PreferenceJson]:
        """List judged pairs."""
        judging = self.find(pk)
        rows = judging.comparison.lines["scenario"]
        return self.paged(
            judging.preferences.all(), lambda one: filled(PreferenceJson, one, row=int(rows[one.line])), "line"
        )


class StopJudging(JudgingEndpoint):
    def post(self, request: Request, pk: UUID) -> JudgingJson:
        """Stop a pairwise judging."""
        pairwise.stop_judging(self.find(pk), actor=self.actor)
        return judging_json(self.find(pk))
