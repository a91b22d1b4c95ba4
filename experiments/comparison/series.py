"""A dataset's completed runs in order, each with its pass rates and with what changed since the one before."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import QuerySet

from datasets.models import Dataset
from experiments.comparison.setups import changes, matching
from experiments.comparison.sides import Side
from experiments.comparison.summary import Change
from experiments.comparison.verdict import verdict_of
from experiments.models import Column, Comparison, Experiment
from experiments.models.experiment import comparable_types
from experiments.tally import Tally
from jobs.models import Status


@dataclass(frozen=True)
class Rate:
    column: Column
    tally: Tally
    interval: tuple[float, float] | None
    partial: bool  # errors or missing answers may flatter it


@dataclass(frozen=True)
class Point:
    experiment: Experiment
    rates: list[Rate]
    changes: list[Change] | None  # of its first column; None for the first run of its type
    verdict: Comparison | None


def series_of(dataset: Dataset) -> QuerySet[Experiment]:
    """Newest first."""
    runs = Experiment.objects.whole().filter(dataset=dataset, archived_at=None, latest__job__status=Status.COMPLETED)
    return runs.prefetch_related("latest__comparisons").order_by("-number")


def points(runs: Sequence[Experiment]) -> list[Point]:
    """For consecutive runs of a series, newest first."""
    if not runs:
        return []
    earlier = series_of(runs[0].dataset).filter(number__lt=runs[-1].number).first()
    known = [*runs, earlier] if earlier else runs
    return [_point(run, _last_like(run, known[place:])) for place, run in enumerate(runs, 1)]


def _last_like(run: Experiment, earlier: Sequence[Experiment]) -> Experiment | None:
    return next((one for one in earlier if one.type in comparable_types(run.type)), None)


def _point(run: Experiment, before: Experiment | None) -> Point:
    revision, rates = run.current, []
    for column in revision.columns:
        tally = revision.tally(column)
        rates.append(Rate(column, tally, tally.interval(run.repetitions), partial=Side(column, revision).lost > 0))
    first = Side(revision.columns[0], revision)
    changed = changes(Side(matching(first.column, before.current.columns), before.current), first) if before else None
    return Point(run, rates, changed, verdict_of(revision))
