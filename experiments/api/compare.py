import math
from typing import Any, cast

from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail, ValidationError
from rest_framework.request import Request
from typing_extensions import TypedDict

from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Listing, Page, Query
from experiments.comparison.pairing import ABSENT
from experiments.comparison.rows import FILTERS, FLAGS, matches
from experiments.comparison.shapes import ComparisonJson, PassRateJson, pass_rate_json
from experiments.comparison.sides import Side
from experiments.comparison.slices import in_slice, slices, ways_to_slice
from experiments.comparison.stored import compare
from experiments.comparison.summary import Measure, Outcome
from experiments.models import Column, Comparison


class PairQuery(serializers.Serializer[Any]):
    baseline = serializers.UUIDField(help_text="A column's id.")
    candidate = serializers.UUIDField(help_text="A column's id.")
    baseline_revision = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)
    candidate_revision = serializers.IntegerField(required=False, min_value=1, max_value=2**31 - 1)


class SliceQuery(serializers.Serializer[Any]):
    by = serializers.CharField(trim_whitespace=False, default=None, help_text="`column:NAME`, or `tags`.")


class SliceJson(TypedDict):
    value: str
    pass_rate: PassRateJson
    certain: bool


class RowSideJson(TypedDict):
    position: int
    pass_rate: float | None


ComparedRowJson = TypedDict(
    "ComparedRowJson",
    {
        "row": int,
        "class": Outcome,
        "baseline": RowSideJson | None,
        "candidate": RowSideJson | None,
        "cost_up": bool,
        "any_fail": bool,
        "flaky": bool,
        "edited": bool,
    },
)


class ComparisonEndpoint(Endpoint):
    """An endpoint whose query string names two columns."""

    def sides(self, pair: Query[PairQuery]) -> tuple[Side, Side]:
        asked = pair.read()
        old, new = (self._side(name, asked[name], asked.get(f"{name}_revision")) for name in ("baseline", "candidate"))
        return old, new

    def comparison(self, pair: Query[PairQuery]) -> Comparison:
        return compare(*self.sides(pair))

    def _side(self, name: str, column_id: str, revision: int | None) -> Side:
        columns = Column.objects.filter(experiment__project=self.actor.project, pk=column_id)
        if not (column := columns.select_related("experiment").first()):
            raise ValidationError({name: ErrorDetail("No column of this project has that id.", "not_found")})
        if not (side := Side.at(column, revision)):
            raise ValidationError({f"{name}_revision": ErrorDetail("The column is not in that revision.", "not_found")})
        return side


class Compare(ComparisonEndpoint):
    def get(self, request: Request, pair: Query[PairQuery]) -> ComparisonJson:
        """Compare two columns."""
        return self.comparison(pair).as_json()


class RowsQuery(serializers.Serializer[Any]):
    show = serializers.ChoiceField(list(FILTERS), default="")
    by = serializers.CharField(required=False)
    value = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
    offset = serializers.IntegerField(min_value=0, default=0)
    limit = serializers.IntegerField(min_value=1, max_value=1000, default=100)


class ComparedRows(ComparisonEndpoint):
    """A stored comparison never changes, so an offset skips and repeats nothing."""

    def get(self, request: Request, query: Query[RowsQuery], pair: Query[PairQuery]) -> Page[ComparedRowJson]:
        """List compared rows."""
        asked, comparison = query.read(), self.comparison(pair)
        if comparison.summary.shared == 0:
            raise ValidationError(comparison.summary.refused)
        picked = matches(comparison.lines, asked["show"])
        if "value" in asked:
            picked = picked & in_slice(comparison, _way(comparison, asked.get("by")), asked["value"])
        lines, end = comparison.lines[picked], asked["offset"] + asked["limit"]
        following = self.link("offset", end) if end < len(lines) else None
        return {"results": [_line(line) for line in lines[asked["offset"] : end]], "next": following}


class Slices(ComparisonEndpoint):
    def get(self, request: Request, pair: Query[PairQuery], query: Query[SliceQuery]) -> Listing[SliceJson]:
        """Compare by slice."""
        comparison = self.comparison(pair)
        results: list[SliceJson] = [
            {
                "value": one.value,
                "pass_rate": pass_rate_json(
                    Measure(one.baseline, one.candidate, one.difference.scenarios), one.difference
                ),
                "certain": one.difference.certain,
            }
            for one in slices(comparison, _way(comparison, query.read()["by"]))
        ]
        return {"results": results, "next": None}


def _way(comparison: Comparison, by: str | None) -> str:
    ways = ways_to_slice(comparison.revision.experiment.snapshot)
    if by is None or by not in ways:
        raise ValidationError({"by": f"Choose one of: {', '.join(ways)}."})
    return by


def _line(line: Any) -> ComparedRowJson:
    sides = {
        side: None
        if line[side] == ABSENT
        else {"position": int(line[side]), "pass_rate": None if math.isnan(line[rate]) else float(line[rate])}
        for side, rate in (("baseline", "before"), ("candidate", "after"))
    }
    flags = {name: bool(line[name]) for name in (*FLAGS, "edited")}
    return cast(
        ComparedRowJson, {"row": int(line["scenario"]), "class": list(Outcome)[line["outcome"]], **sides, **flags}
    )
