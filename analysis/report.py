"""What the Analysis page and its API both answer."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

from django.utils import timezone

from analysis.pairing import Pairing, pair
from analysis.periods import Period, edges
from analysis.timeline import Timeline, timeline_of
from evals.models import Eval, EvalVersion


@dataclass
class Report:
    timeline: Timeline
    versions: list[EvalVersion]  # those with results in the period, newest first
    version: EvalVersion
    baseline: EvalVersion | None

    @classmethod
    def of(cls, saved: Eval, period: Period, version: EvalVersion | None, baseline: EvalVersion | None) -> Self:
        """In the current time zone. By default the version in production, against the nearest before it."""
        timeline = timeline_of(saved, edges(period, timezone.now(), timezone.get_current_timezone()))
        versions = list(saved.versions.filter(pk__in=timeline.series))
        chosen = version or (saved.version() if saved.version() in versions or not versions else versions[0])
        others = [one for one in versions if one != chosen]
        earlier = [one for one in others if one.number < chosen.number]
        usual = next(iter(earlier or others), None)
        return cls(timeline, versions, chosen, baseline if baseline and baseline != chosen else usual)

    @cached_property
    def pairing(self) -> Pairing | None:
        return pair(self.baseline, self.version, self.timeline) if self.baseline else None
