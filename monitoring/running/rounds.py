"""Giving a round its job, and the job its targets."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from evals.models import EvalVersion
from jobs import actions as jobs
from jobs.models import Job, Status
from monitoring.models import Round

KIND = "scoring"
LIVE_PRIORITY, RESCORING_PRIORITY = 1, -1  # experiments, at 0, lie between
CONCURRENCY = 32  # little, as a new span waits for the sandbox behind what re-scoring has in flight


def new_job(version: EvalVersion, priority: int) -> Job:
    """At rest until it is fed, so that pumps need not look at it."""
    return Job.objects.create(
        project_id=version.eval.project_id,
        kind=KIND,
        status=Status.COMPLETED,
        standing=True,
        priority=priority,
        concurrency=CONCURRENCY,
    )


def live_round(version: EvalVersion) -> Round:
    defaults = {"job": lambda: new_job(version, LIVE_PRIORITY)}
    return Round.objects.get_or_create(version=version, rescoring=False, defaults=defaults)[0]


def enqueue(round: Round, targets: QuerySet[Any] | Sequence[int]) -> None:
    assert round.job_id
    if isinstance(targets, QuerySet):
        sql, parameters = targets.values("pk").query.sql_with_params()
    else:
        sql, parameters = "SELECT unnest(%s::bigint[])", (list(targets),)
    jobs.feed(round.job_id, f"SELECT ARRAY[id] FROM ({sql}) AS targets (id)", parameters)
