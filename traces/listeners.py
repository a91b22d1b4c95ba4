"""How the apps above hear of traffic, and show their results beside it."""

from typing import NamedTuple

from django.db.models import Q

from accounts.models import Project
from traces.spans import Level


class Score(NamedTuple):
    """An eval's result, as trace pages and the API show it."""

    eval: str
    version: int
    verdict: str  # passed, failed, errored or skipped; any other is shown as undecided
    score: float | None = None
    reason: str = ""
    rescored: bool = False
    address: str = ""  # of the page that explains it


class Listener:
    """Append an instance to `LISTENERS` as the app starts.

    The first three methods run inside the transaction that makes them true. So what they write is committed with it
    or not at all, and they must be quick. Ids are primary keys at that level.
    """

    def arrived(self, project_id: int, span_ids: list[int]) -> None:
        """Each span is named exactly once, however often it is sent. Its run's summary already includes it."""

    def went_quiet(self, project_id: int, level: Level, ids: list[int]) -> None:
        """Runs or conversations. One that a late span wakes is named again when it is quiet again."""

    def deleting(self, level: Level, ids: list[int]) -> None:
        """These are about to go, and whatever refers to them should too."""

    def scores(self, level: Level, ids: list[int]) -> dict[int, list[Score]]:
        return {}

    def scores_within(self, run_ids: list[int]) -> dict[int, list[Score]]:
        """For each eval of spans, the worst that it gave any span of the run."""
        return {}

    def with_verdict(self, project: Project | int, level: Level, name: str, verdict: str) -> Q:
        """A test of traffic at this level: the named eval gave it, a part of it or its whole this verdict."""
        return Q()


LISTENERS: list[Listener] = []


def scores_of(level: Level, ids: list[int], *, within: bool = False) -> dict[int, list[Score]]:
    found = [listener.scores(level, ids) for listener in LISTENERS]
    found += [listener.scores_within(ids) for listener in LISTENERS if within]
    return {pk: [score for scores in found for score in scores.get(pk, ())] for pk in ids}


def newest(scores: list[Score]) -> list[Score]:
    """Of each eval, that of its highest version."""
    return list({score.eval: score for score in sorted(scores, key=lambda one: (one.eval, one.version))}.values())


def with_verdict(project: Project | int, level: Level, name: str, verdict: str) -> Q:
    return Q(*(listener.with_verdict(project, level, name, verdict) for listener in LISTENERS))
