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
    known = sorted(
        (
            (place.cost, place.pass_rate, place)
            for place in places
            if place.cost is not None and place.pass_rate is not None
        ),
        key=lambda point: point[0],
    )
    if not known or not known[-1][0]:
        return None
    x, y = Axis.around([0, known[-1][0]], least=0), Axis.around((rate for _, rate, _ in known), least=0.1)
    points = [(x.across(cost), y.down(rate), place) for cost, rate, place in known]
    best = [point for point in points if point[2].on_frontier]
    return {
        "across": [(x.across(tick), tags.money(tick * 1000)) for tick in x.ticks],
        "down": [(y.down(tick), f"{tick:.0%}") for tick in y.ticks],
        "points": points,
        "frontier": list(pairwise(best)),
    }
