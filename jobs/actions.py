"""Starting, stopping and ending jobs. The app that owns the work checks the permission and writes the audit entry."""

import time
from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from jobs.kinds import KINDS
from jobs.models import ACTIVE, Job, Pump, Status, Unit
from jobs.notices import announce, wake_pumps


def add_units(job: Job, keys_sql: str, parameters: Sequence[Any]) -> int:
    """Give the job a unit for each row of a query whose one column is the key. They are taken in that order."""
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO jobs_unit (job_id, key) SELECT %s, * FROM ({keys_sql}) AS keys", [job.pk, *parameters]
        )
        added = int(cursor.rowcount)
    job.total += added
    job.save(update_fields=["total"])
    wake_pumps()
    announce(job.project_id)
    return added


def stop(job: Job, reason: str, *, interrupt: bool = True) -> None:
    """Start no further unit. With `interrupt`, those in flight are given up; without, they run to their end."""
    jobs = Job.objects.filter(pk=job.pk, status__in=ACTIVE)
    jobs.filter(stop_reason="").update(stop_reason=reason)
    if interrupt:
        jobs.update(interrupt=True)
    wake_pumps()
    announce(job.project_id)


@transaction.atomic
def end_if_done(job_id: int) -> None:
    """End the job unless units are left. Of several pumps that try, one does."""
    job = Job.objects.select_for_update(skip_locked=True).filter(pk=job_id, status__in=ACTIVE).first()
    if job is None or job.units.filter(pump__isnull=False).exists():
        return
    if job.stop_reason:
        job.units.filter(pump=None).delete()
        if job.units.filter(pump__isnull=False).exists():  # leased while we deleted
            return
    if job.done < job.total and not job.stop_reason:
        return
    planned = job.total
    KINDS[job.kind].finish(job)
    if job.total == planned:
        job.status = job.ending
        job.finished_at = timezone.now()
    job.waiting = ""
    job.save()
    announce(job.project_id)


@transaction.atomic
def fail(job: Job, error: str) -> None:
    """End a job whose own code broke, so that it cannot break every pump in turn."""
    if Job.objects.filter(pk=job.pk, status__in=ACTIVE).update(
        status=Status.FAILED, error=error, waiting="", finished_at=timezone.now()
    ):
        Unit.objects.filter(job=job).delete()
        announce(job.project_id)


def note_progress(job: Job, done: int, waiting: str) -> None:
    Job.objects.filter(pk=job.pk, status__in=ACTIVE).update(
        status=Status.RUNNING, done=F("done") + done, waiting=waiting
    )
    announce(job.project_id)


def wait_for(job: Job, seconds: float) -> None:
    """Give the pumps a moment to end the job, so that a reply can show its final state. Not inside a transaction."""
    deadline = time.monotonic() + (seconds if Pump.objects.working().exists() else 0)
    job.refresh_from_db()
    while job.active and time.monotonic() < deadline:
        time.sleep(0.025)
        job.refresh_from_db()
