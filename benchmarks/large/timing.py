"""Times addresses over HTTP, having counted their queries in this process."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from django.test import Client

from accounts.models import Project
from benchmarks.large.addresses import addresses
from benchmarks.large.visiting import Visit, visits
from benchmarks.servers import Site
from experiments.models import Column, Comparison

FEW_VISITS, MANY_VISITS = 2, 20
FIRST_OPENING = "/experiments/compare/, opened for the first time"


class Group(NamedTuple):
    name: str
    pattern: str
    target: int = 200  # milliseconds


GROUPS = [
    Group("Analysis", r"/evals/[^/]+/(analysis|trust|disagreements)", 500),
    Group("Trace lists and searches", r"/traces(/spans|/conversations)?/?(\?|$)"),
    Group("Admin pages", r"^/admin/"),
    Group("API", r"^/api/"),
    Group("Other pages", r""),
]


class Timing(NamedTuple):
    p95: float
    cpu: float
    group: Group
    visit: Visit

    @property
    def met(self) -> bool:
        return self.p95 < self.group.target and self.visit.status < 400


def timings(site: Site, only: str) -> Iterator[Timing]:
    client = Client(headers=_key(site) | {"Host": "localhost"}, raise_request_exception=False)
    client.cookies.load(dict(site.pages.cookies))
    chosen = [address for address in addresses(Project.objects.get()) if re.search(only, address)]
    yield from (_time(site, visit) for visit in visits(client, chosen))
    if re.search(only, FIRST_OPENING):
        yield _first_opening(site, client)


def _first_opening(site: Site, client: Client) -> Timing:
    """A comparison that no verdict holds is worked out and stored when it is first looked at."""
    old, new = (Column.objects.filter(experiment__name=name)[0] for name in ("Agent 1", "Whole dataset"))
    forget = Comparison.objects.filter(baseline_column=old, column=new).delete
    forget()
    visit = next(visits(client, [f"/p/benchmark/experiments/compare/?baseline={old.pk}&candidate={new.pk}"]))
    return _time(site, visit, forget)._replace(visit=visit._replace(address=FIRST_OPENING))


def _time(site: Site, visit: Visit, prepare: Callable[[], object] = int) -> Timing:
    """Only an address near its target is worth many visits."""
    group = next(group for group in GROUPS if re.search(group.pattern, visit.address))
    times: list[float] = []
    before = site.cpu_seconds()
    while len(times) < FEW_VISITS or (len(times) < MANY_VISITS and _is_near(times, group.target)):
        prepare()
        times.append(1000 * site.pages.get(visit.address, headers=_key(site)).elapsed.total_seconds())
    return Timing(float(np.percentile(times, 95)), 1000 * (site.cpu_seconds() - before) / len(times), group, visit)


def _is_near(times: list[float], target: int) -> bool:
    return max(times) > 0.75 * target and min(times) < 1.25 * target


def _key(site: Site) -> dict[str, str]:
    return {"Authorization": site.api.headers["Authorization"]}
