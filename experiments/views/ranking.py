import math
from itertools import pairwise
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.http import HttpResponse
from django.shortcuts import render

from accounts.roles import Role
from evalsite.pages import tags
from evalsite.pages.access import MemberRequest, member
from experiments.comparison.drawing import Axis
from experiments.comparison.standings import Standing, Standings
from experiments.lookup import find_revision

FORMATS = {
    "latency_ms": tags.duration,
    "cost": tags.money,
    "tokens": "{:,.0f}".format,
    "output_tokens": "{:,.0f}".format,
}
NAME_WIDTH, NAME_HEIGHT = 0.18, 0.1  # as shares of the chart: dots closer than this go by their rank alone


@member(Role.VIEWER)
def ranking_page(request: MemberRequest, pk: UUID) -> HttpResponse:
    revision = find_revision(request.actor.project, pk, request.GET.get("revision"))
    problems = []
    try:
        standings = Standings(revision, request.GET)
    except ValidationError as error:
        standings, problems = Standings(revision, {}), error.messages
    context = {
        "experiment": revision.experiment,
        "revision": revision,
        "standings": standings,
        "problems": problems,
        "weights": [(metric, f"{standings.weights[metric.key]:g}") for metric in standings.metrics],
        "table": [
            (
                place,
                [
                    (FORMATS.get(one.key, tags.score)(mean), scaled if one.less_is_better else None)
                    for one, mean, scaled in place.values
                ],
            )
            for place in standings.places
        ],
        "chart": _chart(standings.places),
    }
    return render(request, "experiments/comparison/ranking.html", context)


def _chart(places: list[Standing]) -> dict[str, Any] | None:
    """Quality against cost."""
    known = [(one.cost, one.pass_rate, one) for one in places if one.cost is not None and one.pass_rate is not None]
    if not (dearest := max((cost for cost, _, _ in known), default=0)):
        return None
    x, y = Axis.around([0, dearest], least=0), Axis.around((rate for _, rate, _ in known), least=0.1)
    wide, high = NAME_WIDTH * (x.high - x.low), NAME_HEIGHT * (y.high - y.low)
    points = []
    for cost, rate, place in known:
        crowd = sum(abs(cost - other) < wide and abs(rate - its) < high for other, its, _ in known)
        points.append((x.across(cost), y.down(rate), place, crowd == 1))
    best = sorted((point for point in points if point[2].on_frontier), key=lambda point: point[2].cost or 0)
    decimals = max(2, -math.floor(math.log10(x.step * 1000)))
    return {
        "across": [(x.across(tick), f"${tick * 1000:,.{decimals}f}") for tick in x.ticks],
        "down": [(y.down(tick), f"{tick:.0%}") for tick in y.ticks],
        "points": points,
        "frontier": list(pairwise(best)),
    }
