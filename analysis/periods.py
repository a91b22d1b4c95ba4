"""Stretches of time, cut where the reader's clock would cut them."""

from datetime import UTC, datetime, time, timedelta, tzinfo
from itertools import count, takewhile
from typing import NamedTuple


class Period(NamedTuple):
    label: str
    days: int
    hours: int  # of a bucket


PERIODS = {
    "24h": Period("24 hours", 1, 1),
    "7d": Period("7 days", 7, 6),
    "30d": Period("30 days", 30, 24),
    "90d": Period("90 days", 90, 24),
}
USUAL = "7d"


def edges(period: Period, now: datetime, zone: tzinfo) -> list[datetime]:
    """In UTC: where each bucket starts, and the last, which holds `now`, ends. A day may have 23 or 25 hours."""
    start = now - timedelta(days=period.days)
    midnight = datetime.combine(start.astimezone(zone).date(), time(), zone)
    # Adding to a time in a zone moves its wall clock.
    cuts = ((midnight + timedelta(hours=period.hours * n)).astimezone(UTC) for n in count())
    found = sorted(set(takewhile(lambda cut: cut <= now + timedelta(days=2), cuts)))
    return found[sum(cut <= start for cut in found) - 1 : sum(cut <= now for cut in found) + 1]
