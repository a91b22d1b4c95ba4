from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from experiments.comparison.sides import Side
from experiments.comparison.stored import compare
from experiments.models import Column, Comparison


class PairQuery(serializers.Serializer[Any]):
    baseline = serializers.UUIDField()
    candidate = serializers.UUIDField()
    baseline_revision = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    candidate_revision = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


class ComparisonEndpoint(Endpoint):
    """An endpoint whose query string names two columns."""

    def comparison(self) -> Comparison:
        asked = self.read(PairQuery, self.request.query_params)
        return compare(
            *(self._side(name, asked[name], asked.get(f"{name}_revision")) for name in ("baseline", "candidate"))
        )

    def _side(self, name: str, column_id: str, revision: int | None) -> Side:
        columns = Column.objects.filter(experiment__project=self.actor.project, pk=column_id)
        if not (column := columns.select_related("experiment").first()):
            raise ValidationError({name: ErrorDetail("No column of this project has that id.", "not_found")})
        if not (side := Side.at(column, revision)):
            raise ValidationError({f"{name}_revision": ErrorDetail("The column is not in that revision.", "not_found")})
        return side


class Compare(ComparisonEndpoint):
    def get(self, request: Request) -> Response:
        return Response(self.comparison().as_json())
