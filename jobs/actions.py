"""Starting, stopping and ending jobs. The app that owns the work checks the permission and writes the audit entry."""

import logging
import time
from collections.abc import Sequence
from typing import Any

from django.db import connection, transaction
from django.db.models import F
from django.utils import timezone

from jobs.kinds import KINDS
from jobs.models import ACTIVE, Job, Pump, Status
from jobs.notices import announce, wake_pumps
from jobs.outages import will_pass

logger = logging.getLogger(__name__)


def add_units(job: Job, keys_sql: str, parameters: Sequence[Any]) -> int:
    """Give the job a unit for each row of a query whose one column is the key. They are taken in that order."""
    added = _insert_units(job.pk, keys_sql, parameters)
    job.total += added
    job.save(update_fields=["total"])
    wake_pumps()
    announce(job.project_id)
    return added


def feed(job_id: int, keys_sql: str, parameters: Sequence[Any]) -> None:
    """`add_units` for a standing job, which many transactions may feed at once. Its `total` is not kept."""
    if _insert_units(job_id, keys_sql, parameters):
        reopen(job_id)


def reopen(job_id: int) -> None:
    """Have the job be active when this transaction commits."""
    with connection.cursor() as cursor:
        # This lock holds off `end_if_done`, and waits for neither other feeders nor a pump that stores a batch.
        cursor.execute("SELECT status FROM jobs_job WHERE id = %s FOR KEY SHARE", [job_id])
        if cursor.fetchone()[0] not in ACTIVE:
            Job.objects.filter(pk=job_id).update(status=Status.PENDING, error="", finished_at=None)
            wake_pumps()


def _insert_units(job_id: int, keys_sql: str, parameters: Sequence[Any]) -> int:
    with connection.cursor() as cursor:
        cursor.execute(
            f"INSERT INTO jobs_unit (job_id, key) SELECT %s, * FROM ({keys_sql}) AS keys", [job_id, *parameters]
        )
        return int(cursor.rowcount)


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
    if not job.stop_reason and (job.done < job.total or (job.standing and job.units_left().exists())):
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
        if job.standing:
            job.units.filter(pump__isnull=False).update(pump=None)
        else:
            job.units.all().delete()
        announce(job.project_id)
        job.refresh_from_db()
        try:
            with transaction.atomic():
                KINDS[job.kind].broke(job)
        except Exception as error:  # which must not keep the job from ending
            if will_pass(error):
                raise
            logger.exception("The failure of %s could not be told", job)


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
