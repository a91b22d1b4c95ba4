"""Giving a round its job, and the job its targets."""

from collections.abc import Sequence
from typing import Any

from django.db.models import QuerySet

from evals.models import EvalVersion
from evals.reach import reaches_judge
from jobs import actions as jobs
from jobs.models import Job, Status
from monitoring.models import Round

KIND = "scoring"
LIVE_PRIORITY, RESCORING_PRIORITY = 1, -1  # experiments, at 0, lie between
CONCURRENCY = 64
JUDGED_CONCURRENCY = 32


def new_job(version: EvalVersion, priority: int) -> Job:
    """At rest until it is fed, so that pumps need not look at it."""
    return Job.objects.create(
        project_id=version.eval.project_id,
        kind=KIND,
        status=Status.COMPLETED,
        standing=True,
        priority=priority,
        concurrency=JUDGED_CONCURRENCY if reaches_judge(version.graph) else CONCURRENCY,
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
