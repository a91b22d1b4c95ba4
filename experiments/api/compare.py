import math
from typing import Any

from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail, ValidationError
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from evalsite.api.endpoint import Endpoint
from experiments.comparison.pairing import ABSENT
from experiments.comparison.rows import FILTERS, FLAGS, matches
from experiments.comparison.sides import Side
from experiments.comparison.slices import in_slice, slices, ways_to_slice
from experiments.comparison.stored import compare
from experiments.comparison.summary import Outcome
from experiments.models import Column, Comparison
from experiments.models.comparison import certainty_json


class PairQuery(serializers.Serializer[Any]):
    baseline = serializers.UUIDField()
    candidate = serializers.UUIDField()
    baseline_revision = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    candidate_revision = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


class ComparisonEndpoint(Endpoint):
    """An endpoint whose query string names two columns."""

    def sides(self) -> tuple[Side, Side]:
        asked = self.read(PairQuery, self.request.query_params)
        old, new = (self._side(name, asked[name], asked.get(f"{name}_revision")) for name in ("baseline", "candidate"))
        return old, new

    def comparison(self) -> Comparison:
        return compare(*self.sides())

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


class RowsQuery(serializers.Serializer[Any]):
    show = serializers.ChoiceField(list(FILTERS), default="")
    by = serializers.CharField(required=False)
    value = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    offset = serializers.IntegerField(min_value=0, default=0)
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)


class ComparedRows(ComparisonEndpoint):
    """A stored comparison never changes, so an offset skips and repeats nothing."""

    def get(self, request: Request) -> Response:
        asked, comparison = self.read(RowsQuery, request.query_params), self.comparison()
        if comparison.summary.shared == 0:
            raise ValidationError(comparison.summary.refused)
        picked = matches(comparison.lines, asked["show"])
        if "value" in asked:
            picked = picked & in_slice(comparison, _way(comparison, asked.get("by")), asked["value"])
        lines, end = comparison.lines[picked], asked["offset"] + asked["limit"]
        following = replace_query_param(request.build_absolute_uri(), "offset", end) if end < len(lines) else None
        return Response({"results": [_line(line) for line in lines[asked["offset"] : end]], "next": following})


class Slices(ComparisonEndpoint):
    def get(self, request: Request) -> Response:
        comparison = self.comparison()
        results = [
            {
                "value": one.value,
                "pass_rate": {
                    "baseline": one.baseline,
                    "candidate": one.candidate,
                    "scenarios": one.difference.scenarios,
                }
                | certainty_json(one.difference),
                "certain": one.difference.certain,
            }
            for one in slices(comparison, _way(comparison, request.query_params.get("by")))
        ]
        return Response({"results": results, "next": None})


def _way(comparison: Comparison, by: str | None) -> str:
    ways = ways_to_slice(comparison.revision.experiment.snapshot)
    if by is None or by not in ways:
        raise ValidationError({"by": f"Choose one of: {', '.join(ways)}."})
    return by


def _line(line: Any) -> dict[str, Any]:
    sides = {
        side: None
        if line[side] == ABSENT
        else {"position": int(line[side]), "pass_rate": None if math.isnan(line[rate]) else float(line[rate])}
        for side, rate in (("baseline", "before"), ("candidate", "after"))
    }
    flags = {name: bool(line[name]) for name in (*FLAGS, "edited")}
    return {"row": int(line["scenario"]), "class": list(Outcome)[line["outcome"]], **sides, **flags}
