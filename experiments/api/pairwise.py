from typing import Any
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from experiments.actions import pairwise
from experiments.api.compare import ComparisonEndpoint
from experiments.models import Judging, Preference


class JudgingShape(serializers.BaseSerializer[Judging]):
    def to_representation(self, judging: Judging) -> dict[str, Any]:
        return judging.as_json()


class PreferenceShape(serializers.BaseSerializer[Preference]):
    def to_representation(self, preference: Preference) -> dict[str, Any]:
        row = int(self.context["lines"]["scenario"][preference.line])
        return {"row": row, "winner": preference.winner, "reasons": preference.reasons}


class Judgings(ComparisonEndpoint):
    def get(self, request: Request) -> Response:
        return self.page(Judging.objects.filter(comparison=self.comparison()), JudgingShape, "-job_id")

    def post(self, request: Request) -> Response:
        judging = pairwise.judge_pairs(*self.sides(), pairwise.Request.read(request.data), actor=self.actor)
        return Response(judging.as_json(), status=201)


class JudgingPreview(ComparisonEndpoint):
    def post(self, request: Request) -> Response:
        forecast = pairwise.forecast_pairs(*self.sides(), pairwise.Request.read(request.data), actor=self.actor)
        return Response(forecast.as_json())


class JudgingEndpoint(Endpoint):
    def find(self, pk: UUID) -> Judging:
        return get_object_or_404(Judging, job__project=self.actor.project, pk=pk)


class JudgingDetail(JudgingEndpoint):
    def get(self, request: Request, pk: UUID) -> Response:
        return Response(self.find(pk).as_json())


class Preferences(JudgingEndpoint):
    def get(self, request: Request, pk: UUID) -> Response:
        judging = self.find(pk)
        lines = judging.comparison.lines
        return self.page(judging.preferences.all(), PreferenceShape, "line", lines=lines)


class StopJudging(JudgingEndpoint):
    def post(self, request: Request, pk: UUID) -> Response:
        pairwise.stop_judging(self.find(pk), actor=self.actor)
        return Response(self.find(pk).as_json())
