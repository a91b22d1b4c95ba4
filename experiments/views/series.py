from itertools import pairwise
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.roles import Role
from datasets.models import Dataset
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window
from experiments.comparison.drawing import Axis
from experiments.comparison.series import Point, points, series_of

RUNS_A_PAGE = 20
ROOM_FOR_WORDS = 10  # with more runs than this, the table alone says what changed
FAN = 40  # the pixels over which a run's columns are spread


@member(Role.VIEWER)
def series_page(request: MemberRequest, pk: UUID) -> HttpResponse:
    dataset = get_object_or_404(Dataset, project=request.actor.project, pk=pk)
    runs = series_of(dataset)
    window = Window.of(runs.count(), request.GET, size=RUNS_A_PAGE)
    shown = points(list(runs[window.slice]))
    context = {"dataset": dataset, "points": shown, "window": window, "chart": _chart(shown[::-1])}
    return render(request, "experiments/comparison/series.html", context)


def _chart(shown: list[Point]) -> dict[str, Any] | None:
    ends = [end for point in shown for rate in point.rates for end in rate.interval or ()]
    if not ends:
        return None
    x, y = Axis(-0.5, len(shown) - 0.5, 1), Axis.around(ends, least=0.1)
    runs: list[dict[str, Any]] = [
        {
            "point": point,
            "x": x.across(index),
            "marks": [
                {
                    "rate": rate,
                    "shift": place * min(11, FAN // len(point.rates)),
                    "y": y.down(rate.tally.pass_rate or 0),
                    "ends": [y.down(end) for end in rate.interval],
                }
                for place, rate in enumerate(point.rates)
                if rate.interval
            ],
        }
        for index, point in enumerate(shown)
    ]
    return {
        "down": [(y.down(tick), f"{tick:.0%}") for tick in y.ticks],
        "runs": runs,
        "trend": [(before, after) for before, after in pairwise(runs) if _comparable(before["point"], after["point"])],
        "worded": len(shown) <= ROOM_FOR_WORDS,
    }


def _comparable(before: Point, after: Point) -> bool:
    """The line breaks where the measure itself changed, and at a rate that leaves out errors."""
    remeasured = any(change.dimension in ("dataset", "scorers") for change in after.changes or ())
    return all(point.rates[0].interval and not point.rates[0].partial for point in (before, after)) and not remeasured
