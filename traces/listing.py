"""Pages of traffic, newest first. A page is found by where it starts, so the last is as quick as the first."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from datetime import datetime, timedelta
from typing import Any, NamedTuple, Self

from django.contrib.postgres.aggregates import ArrayAgg
from django.core.exceptions import ValidationError
from django.db import OperationalError, connection, transaction
from django.db.models import Func, Q, QuerySet
from psycopg.errors import QueryCanceled

from accounts.models import Project
from traces.filters import Filter
from traces.models import MODELS, Span
from traces.otlp import EPOCH
from traces.spans import Level

NEARBY = {Level.SPAN: 3000, Level.RUN: 1000, Level.CONVERSATION: 300}
HURRY_MILLISECONDS = 110
MICROSECOND = timedelta(microseconds=1)


class Place(NamedTuple):
    """Where to go on from, and in which direction. With no `at`, from the end."""

    older: bool = True
    at: tuple[datetime, int] | None = None

    @classmethod
    def parse(cls, cursor: str) -> Self:
        match = re.fullmatch(r"(older|newer)(?:_([0-9]{1,17})_([0-9]{1,18}))?", cursor or "older")
        if match is None:
            raise ValidationError({"cursor": "This is not a cursor that a list gave."})
        return cls(match[1] == "older", (EPOCH + int(match[2]) * MICROSECOND, int(match[3])) if match[2] else None)

    def __str__(self) -> str:
        direction = "older" if self.older else "newer"
        return f"{direction}_{(self.at[0] - EPOCH) // MICROSECOND}_{self.at[1]}" if self.at else direction

    def beyond(self) -> Q:
        if self.at is None:
            return Q()
        (time, pk), past = self.at, "lt" if self.older else "gt"
        return Q(**{f"started_at__{past}e": time}) & (Q(**{f"started_at__{past}": time}) | Q(**{f"pk__{past}": pk}))


class Page(NamedTuple):
    items: list[Any]
    newer: Place | None
    older: Place | None
    searched_to: datetime | None = None  # set if the search was cut short: what lies beyond is yet to be read


def page_of(project: Project, wanted: Filter, place: Place, size: int = 50, *, hurry: bool = False) -> Page:
    """Whoever is in a hurry must tell the reader of `searched_to`."""
    ids, searched_to = _ids(project, wanted, place, size + 1, hurry)
    items = list(light(wanted.level).filter(pk__in=ids[:size]).order_by("-started_at", "-pk"))
    for item in items:
        item.project = project
    if searched_to or not items:
        return Page(items, None, None, searched_to)
    more, came = len(ids) > size, place.at is not None
    has_newer, has_older = (came, more) if place.older else (more, came)
    return Page(
        items,
        Place(False, (items[0].started_at, items[0].pk)) if has_newer else None,
        Place(True, (items[-1].started_at, items[-1].pk)) if has_older else None,
    )


def light(level: Level) -> QuerySet[Any]:
    """Without the content of spans, and with what each belongs to."""
    if level == Level.SPAN:
        return Span.objects.defer(*Span.CONTENT).select_related("run__conversation")
    found: QuerySet[Any] = MODELS[level].objects.all()
    return found.select_related("conversation") if level == Level.RUN else found


def _ids(project: Project, wanted: Filter, place: Place, count: int, hurry: bool) -> tuple[list[int], datetime | None]:
    """Left to itself, the planner may walk a million rows in order for a rare word that it takes for a common one.

    So the nearby rows are tried first. If they do not fill the page, matches are rare, and it is quicker to find
    all of them and sort those. In a hurry that may be given up, and the ids then come with how far they reach.
    """
    sign = "-" if place.older else ""
    order = f"{sign}started_at", f"{sign}pk"
    matching = wanted.queryset(project).filter(place.beyond()).values_list("pk", flat=True)
    times = tuple(condition for condition in wanted.conditions if condition.field == "time")
    if wanted == (period := Filter(wanted.level, conditions=times)):
        return list(matching.order_by(*order)[:count]), None
    ahead = period.queryset(project).filter(place.beyond()).order_by(*order).values_list("started_at", flat=True)
    if edge := ahead[NEARBY[wanted.level] :].first():
        nearby = matching.filter(**{"started_at__gte" if place.older else "started_at__lte": edge})
        if len(ids := list(nearby.order_by(*order)[:count])) == count:
            return ids, None
    # No LIMIT, under which the planner would try each run's spans in turn, hoping to stop early.
    first = Func(ArrayAgg("pk", order_by=order), template=f"(%(expressions)s)[:{count:d}]")
    try:
        with _time_limit(HURRY_MILLISECONDS) if hurry and edge else nullcontext():
            return matching.aggregate(ids=first)["ids"] or [], None
    except OperationalError as error:
        if not (hurry and edge and isinstance(error.__cause__, QueryCanceled)):
            raise
        return ids, edge


@contextmanager
def _time_limit(milliseconds: int) -> Iterator[None]:
    with transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL statement_timeout = {milliseconds:d}")
        yield
        transaction.set_rollback(True)  # which lifts the limit, also inside a larger transaction
