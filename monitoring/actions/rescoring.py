"""Scoring history with another version."""

from dataclasses import asdict
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet, Window
from django.db.models.functions import DenseRank

from accounts.actor import Actor
from accounts.roles import Role
from evals import reach
from evals.models import Eval, EvalVersion
from history.audit import record
from jobs import actions as jobs
from monitoring.estimate import Estimate, estimate
from monitoring.models import Round, Watch
from monitoring.progress import progress_of, rescorings
from monitoring.running.rounds import RESCORING_PRIORITY, new_job
from monitoring.running.work import CANCELLED
from monitoring.traffic import history
from traces.spans import Level


@transaction.atomic
def rescore(
    version: EvalVersion,
    *,
    actor: Actor,
    last_runs: int | None = None,
    last_hours: int | None = None,
    confirm: bool = False,
) -> Round:
    """It takes the place of the eval's unfinished re-scoring, if any. What that has scored stays."""
    saved = version.eval
    actor.require(Role.EDITOR, saved.project_id)
    if (last_runs is None) == (last_hours is None):
        raise ValidationError({"last_runs": "Give either “last_runs” or “last_hours”."})
    saved.locked()
    targets = history(Watch.of(saved), version, last_runs, last_hours)
    expected = estimate(version, targets)
    starts = confirm or not _could_surprise(version, expected)
    put_off(saved, actor=actor)
    if starts:
        cancel(saved, actor=actor)
    window = {"last_runs": last_runs, "last_hours": last_hours}
    round = Round(version=version, rescoring=True, estimate=asdict(expected), confirmed=confirm, **window)
    if starts:
        round.job = new_job(version, RESCORING_PRIORITY)
        jobs.add_units(round.job, *_newest_first(targets, saved.level))
        jobs.reopen(round.job.pk)
        round.job.refresh_from_db()
        record(actor, "eval.rescored", saved, version=version.number, go_ahead=confirm, **window)
    round.save()
    return round


@transaction.atomic
def cancel(saved: Eval, *, actor: Actor) -> Round | None:
    """Of an eval's re-scorings, only the last that started can be unfinished."""
    actor.require(Role.EDITOR, saved.project_id)
    round = rescorings(saved).exclude(job=None).first()
    if round and round.job and progress_of(round).unfinished:
        jobs.reopen(round.job.pk)  # it may be at rest, with results that an outage delays
        jobs.stop(round.job, CANCELLED)
        round.job.refresh_from_db()
        record(actor, "eval.rescoring_cancelled", saved, version=round.version.number)
    return round


def put_off(saved: Eval, *, actor: Actor) -> None:
    """Drop the re-scoring that waits for a go-ahead. It can be asked for again at any time."""
    actor.require(Role.EDITOR, saved.project_id)
    rescorings(saved).filter(job=None).delete()


def _could_surprise(version: EvalVersion, expected: Estimate) -> bool:
    if not expected.targets:
        return False
    if expected.judge_calls or reach.reaches_person(version.graph):
        return True
    used = version.eval.versions.filter(rounds__job__isnull=False).exclude(pk=version.pk)
    graphs = version.eval.versions.filter(pk__in=used.values("pk")).values_list("graph", flat=True)
    return reach.reaches_judge(version.graph) and all(reach.changed_judges(graph, version.graph) for graph in graphs)


def _newest_first(targets: QuerySet[Any], level: str) -> tuple[str, tuple[Any, ...]]:
    """A unit's key is its target, and the place of that target's run, by which progress is told."""
    of = "run__" if level == Level.SPAN else ""
    placed = targets.annotate(place=Window(DenseRank(), order_by=[f"-{of}started_at", f"-{of}id"]))
    sql, parameters = placed.values_list("pk", "place").query.sql_with_params()
    return f"SELECT ARRAY[id, place] FROM ({sql}) AS targets (id, place) ORDER BY place, id", parameters
