"""A timeline, as places on the axes of experiments.comparison.drawing."""

from collections.abc import Callable, Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import Any, NamedTuple

from django.utils import dateformat, timezone

from analysis.timeline import Route, Totals
from evals.models import EvalVersion
from experiments.comparison.drawing import Axis

Buckets = Sequence[tuple[datetime, datetime]]
MOST_LABELS = 8


class Layer(NamedTuple):
    name: str
    tone: str
    values: Sequence[float]


def rates(buckets: Buckets, series: Sequence[tuple[str, Sequence[Totals]]]) -> dict[str, Any] | None:
    """Each bucket's pass rate and interval. The first series is the one in question."""
    ends = [end for _, totals in series for one in totals for end in one.interval or ()]
    if not ends:
        return None
    x, y, lines = _across(buckets), Axis.around(ends, least=0.1), []
    for place, (name, totals) in enumerate(series):
        shift = (0.18 if place == 0 else -0.18) * (len(series) > 1)
        marks = [
            one.interval
            and {
                "x": x.across(index + shift),
                "y": y.down(one.passed / one.decided),
                "ends": [y.down(end) for end in one.interval],
                "when": name_of(buckets[index]),
                "totals": one,
            }
            for index, one in enumerate(totals)
        ]
        trend = [(before, after) for before, after in pairwise(marks) if before and after]
        lines.append({"name": name, "lesser": place > 0, "marks": list(filter(None, marks)), "trend": trend})
    return _frame(buckets, y, "{:.0%}".format) | {"lines": lines[::-1]}


def bars(buckets: Buckets, layers: Sequence[Layer], show: Callable[[float], str], least: float) -> dict[str, Any]:
    """Stacked, the first layer lowest."""
    layers = [layer for layer in layers if any(layer.values)]
    stacks = list(zip(*(layer.values for layer in layers), strict=True))
    x, y, drawn = _across(buckets), Axis.around([0, *(round(sum(stack), 9) for stack in stacks)], least), []
    for index, stack in enumerate(stacks):
        top = 0.0
        for layer, value in zip(layers, stack, strict=True):
            top += value
            if value:
                place = {"x": x.across(index - 0.4), "y": y.down(top), "height": y.across(value)}
                drawn.append(
                    place | {"tone": layer.tone, "title": f"{name_of(buckets[index])}: {show(value)} {layer.name}"}
                )
    return _frame(buckets, y, show) | {"bars": drawn, "width": x.across(0.3), "layers": layers}


def name_of(bucket: tuple[datetime, datetime]) -> str:
    start, end = map(timezone.localtime, bucket)
    if bucket[1] - bucket[0] > timedelta(hours=12):
        return dateformat.format(start, "D j M")
    return f"{dateformat.format(start, 'D j M, H:i')} to {dateformat.format(end, 'H:i T')}"


def route_name(version: EvalVersion, route: Route) -> str:
    return " → ".join(version.nodes[place].title for place in route) or "Not started"


def _across(buckets: Buckets) -> Axis:
    return Axis(-0.5, len(buckets) - 0.5, 1)


def _frame(buckets: Buckets, y: Axis, show: Callable[[float], str]) -> dict[str, Any]:
    starts = list(enumerate(timezone.localtime(start) for start, _ in buckets))
    by_day = buckets[-1][1] - buckets[0][0] > timedelta(days=3)
    named = [(index, start) for index, start in starts if not (by_day and start.hour)]
    across = [
        (_across(buckets).across(index - 0.5), dateformat.format(start, "j M" if by_day or not start.hour else "H:i"))
        for index, start in named[:: -(-len(named) // MOST_LABELS) or 1]
    ]
    return {"down": [(y.down(tick), show(tick)) for tick in y.ticks], "across": across, "dense": len(buckets) > 40}
