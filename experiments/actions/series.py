"""Adding a run to its dataset's series, as both a launch and an ingest do."""

from collections.abc import Sequence
from typing import Any
from uuid import UUID, uuid4

from django.core.exceptions import ValidationError
from django.db.models import Max
from django.utils import timezone

from accounts.actor import Actor
from accounts.models import name_or_id, not_found
from datasets.actions.versions import latest_snapshot
from datasets.models import Dataset, Snapshot
from experiments.models import Column, Experiment, Revision, Scorer
from experiments.models.experiment import comparable_types
from experiments.naming import experiment_name, free_name
from experiments.spec import DEFAULT_BASELINE, Grading, Series
from history.audit import authorship
from jobs.models import Job


def pin_snapshot(series: Series, *, actor: Actor) -> Snapshot:
    dataset = Dataset.find(actor.project, series.dataset, "dataset")
    if dataset.archived_at:
        raise ValidationError({"dataset": f"{dataset} is archived."})
    if series.dataset_version is None:
        return latest_snapshot(dataset, actor=actor)
    return dataset.snapshot(series.dataset_version, "dataset_version")


def lock_series(dataset_id: UUID) -> Dataset:
    """For the numbers, names and baselines of a dataset's runs. Take it before the lock of any one of them."""
    return Dataset.objects.select_for_update(no_key=True).get(pk=dataset_id)


def check_place(series: Series, dataset: Dataset) -> None:
    """Of an ingest, refuse now the name or the baseline that `add_experiment` would."""
    _baseline(dataset, series.baseline, Experiment.Type.EXTERNAL)
    if series.name:
        _name(dataset, series.name, [])


def add_experiment(
    series: Series,
    grading: Grading,
    snapshot: Snapshot,
    columns: Sequence[Column],
    scorers: Sequence[Scorer],
    *,
    base: str,
    actor: Actor,
    **fields: Any,
) -> Experiment:
    """Save an experiment with its first revision, whose job has no units yet."""
    dataset = lock_series(snapshot.dataset_id)
    baseline, follows_latest = _baseline(dataset, series.baseline, fields["type"])
    experiment = Experiment.objects.create(
        project=actor.project,
        dataset=dataset,
        snapshot=snapshot,
        number=dataset.experiments.aggregate(last=Max("number", default=0))["last"] + 1,
        name=_name(dataset, series.name, columns),
        concurrency=grading.concurrency,
        spending_cap=grading.spending_cap,
        baseline=baseline,
        follows_latest=follows_latest,
        latest_id=uuid4(),
        **authorship(actor),
        **fields,
    )
    experiment.latest = add_revision(experiment, id=experiment.latest_id, number=1, base=base, actor=actor)
    attach(experiment.latest, columns, scorers)
    return experiment


def add_revision(experiment: Experiment, *, actor: Actor, **fields: Any) -> Revision:
    job = Job.objects.create(project=actor.project, kind="experiment", concurrency=experiment.concurrency)
    return Revision.objects.create(experiment=experiment, job=job, **authorship(actor), **fields)


def attach(revision: Revision, columns: Sequence[Column], scorers: Sequence[Scorer]) -> None:
    parts: list[Column | Scorer] = [*columns, *scorers]
    for part in parts:
        part.experiment, part.valid_from = revision.experiment, revision.number
    Column.objects.bulk_create(columns)
    Scorer.objects.bulk_create(scorers)


def _name(dataset: Dataset, typed: str, columns: Sequence[Column]) -> str:
    if typed:
        if dataset.experiments.filter(name=typed).exists():
            raise ValidationError({"name": f"{dataset} already has an experiment named “{typed}”."})
        return typed
    name = experiment_name(dataset.name, columns, timezone.now())
    return free_name(name, names_like(name, dataset), "{}-{}")


def names_like(name: str, dataset: Dataset) -> set[str]:
    return set(dataset.experiments.filter(name__startswith=name).values_list("name", flat=True))


def _baseline(dataset: Dataset, reference: str | None, type_: str) -> tuple[Experiment | None, bool]:
    """The baseline, and whether it is instead to be the latest run at completion."""
    if reference in (None, "none"):
        return None, False
    if reference == DEFAULT_BASELINE:
        pinned = dataset.experiments.filter(pinned=True, type__in=comparable_types(type_)).first()
        return pinned, pinned is None
    chosen = dataset.experiments.filter(name_or_id(reference)).select_related("latest__job").first()
    if chosen is None:
        raise ValidationError({"baseline": not_found(f"{dataset} has no experiment “{reference}”.")})
    if chosen.type not in comparable_types(type_):
        raise ValidationError({"baseline": f"{chosen} is of another type, {chosen.get_type_display()}."})
    if chosen.latest.job.active:
        raise ValidationError({"baseline": f"{chosen} is still running."})
    return chosen, False
