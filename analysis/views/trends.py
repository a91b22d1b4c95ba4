from typing import Any
from uuid import UUID

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from accounts.roles import Role
from analysis import charts
from analysis.charts import Layer
from analysis.periods import PERIODS, USUAL
from analysis.report import Report
from evals.views.reading import asked_version, find_eval
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.tags import money
from experiments.comparison.drawing import Gap
from monitoring.listing import entries
from monitoring.models import State

VERDICTS = [
    ("passed", "good", [State.PASSED]),
    ("failed", "bad", [State.FAILED]),
    ("errored", "warn", [State.ERRORED]),
    ("waiting", "second", [State.WAITING, State.DELAYED, State.QUEUED]),
    ("skipped", "rest", [State.SKIPPED]),
]
ROUTE_TONES = ["first", "second", "third", "fourth"]


class Shift(Gap):
    """Between versions of an eval, neither way is the better one."""

    @property
    def tone(self) -> str:
        return ""


@member(Role.VIEWER)
def trends(request: MemberRequest, pk: UUID) -> HttpResponse:
    saved, asked = find_eval(request, pk), request.GET.get("period", "")
    period = PERIODS.get(asked, PERIODS[USUAL])
    report = Report.of(saved, period, asked_version(request, saved), asked_version(request, saved, "baseline"))
    context: dict[str, Any] = {"eval": saved, "report": report, "period": period, "periods": PERIODS}
    context["zone"] = timezone.get_current_timezone_name()
    if report.version in report.versions:
        context |= _charts(report) | {"whole": report.timeline.whole(report.version.pk)}
        context["lines"] = [(version, report.timeline.whole(version.pk)) for version in report.versions]
    if pairing := report.pairing:
        changed = entries(saved, list(saved.results.filter(pk__in=pairing.examples).order_by("-at")))
        context["changed"] = [(entry, *pairing.examples[entry.result.pk]) for entry in changed]
        [context["gap"]] = Shift.together([pairing.difference])
    return render(request, "analysis/trends.html", context)


def _charts(report: Report) -> dict[str, Any]:
    timeline, version, name = report.timeline, report.version, f"v{report.version.number}"
    buckets, own = timeline.buckets, timeline.series[version.pk]
    shown = [one for one in (version, report.baseline) if one and one in report.versions]
    volume = [
        Layer(word, tone, [sum(one.verdicts[state] for state in states) for one in own])
        for word, tone, states in VERDICTS
    ]
    others = [totals for pk, totals in timeline.series.items() if pk != version.pk]
    costs = [
        Layer(name, "first", [one.cost for one in own]),
        Layer("other versions", "rest", [sum(totals[index].cost for totals in others) for index in range(len(own))]),
    ]
    return {
        "rates": charts.rates(buckets, [(f"v{one.number}", timeline.series[one.pk]) for one in shown]),
        "volume": charts.bars(buckets, volume, "{:,.0f}".format, least=4),
        "cost": charts.bars(buckets, costs, money, least=4e-6),
        "table": [(charts.name_of(bucket), one) for bucket, one in zip(buckets, own, strict=True) if one.results],
    } | (_routes(report) if len(version.nodes) > 1 else {})


def _routes(report: Report) -> dict[str, Any]:
    version, timeline = report.version, report.timeline
    own, whole = timeline.series[version.pk], timeline.whole(version.pk)
    taken = whole.routes.most_common()
    groups = [[route] for route, _ in taken[: len(ROUTE_TONES)]] + [[route for route, _ in taken[len(ROUTE_TONES) :]]]
    layers, legend = [], []
    for group, tone in zip(filter(None, groups), [*ROUTE_TONES, "rest"], strict=False):
        name = charts.route_name(version, group[0]) if len(group) == 1 else f"{len(group)} other routes"
        counts = [sum(one.routes[route] for route in group) for one in own]
        layers.append(Layer(name, tone, [count / (one.results or 1) for count, one in zip(counts, own, strict=True)]))
        legend.append((name, tone, sum(counts), sum(counts) / whole.results))
    return {"routes": charts.bars(timeline.buckets, layers, "{:.0%}".format, least=1), "route_legend": legend}
