"""Who holds which units. A pump's one heartbeat renews all its leases, and a lapsed pump can store nothing."""

from collections.abc import Iterable
from typing import Any, NamedTuple
from uuid import UUID

from django.db import connection, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now

from history.locks import lock
from jobs.actions import note_progress
from jobs.kinds import Key, Work
from jobs.models import Job, Pump, Unit
from jobs.notices import wake_pumps


class Lease(NamedTuple):
    unit: int
    key: Key
    lapses: int


@transaction.atomic
def take_seat(cluster: UUID, seats: int) -> Pump | None:
    """Register a new pump, unless the cluster has all that it should."""
    lock(f"seats {cluster}")
    if Pump.objects.working().filter(cluster=cluster).count() >= seats:
        return None
    return Pump.objects.create(cluster=cluster)


def renew(pump: Pump) -> bool:
    """False if the pump lapsed and its leases were given away."""
    return bool(Pump.objects.filter(pk=pump.pk).update(seen_at=Now(), retiring=pump.retiring))


@transaction.atomic
def dismiss(pumps: QuerySet[Pump], *, died: bool) -> None:
    """Remove pumps, and free their units and slots."""
    gone = list(pumps.select_for_update(skip_locked=died).values_list("pk", flat=True))
    if gone:
        Unit.objects.filter(pump__in=gone).update(pump=None, lapses=F("lapses") + int(died))
        Pump.objects.filter(pk__in=gone).delete()
        wake_pumps()


@transaction.atomic
def lease(pump: Pump, job: Job, count: int) -> list[Lease]:
    with connection.cursor() as cursor:
        # The lock on our own row keeps `dismiss` from missing the units that we take now.
        cursor.execute("SELECT FROM jobs_pump WHERE id = %s FOR KEY SHARE", [pump.pk])
        if not cursor.rowcount:
            return []
        _read_by_index(cursor)
        cursor.execute(
            """
            UPDATE jobs_unit SET pump_id = %s WHERE id = ANY(ARRAY(
                SELECT id FROM jobs_unit WHERE job_id = %s AND pump_id IS NULL
                    AND EXISTS (SELECT FROM jobs_job WHERE id = %s AND kind = %s) -- not yet in its next phase
                ORDER BY job_id, id LIMIT %s FOR UPDATE SKIP LOCKED
            )) RETURNING id, key, lapses
            """,
            [pump.pk, job.pk, job.pk, job.kind, count],
        )
        return sorted(map(Lease._make, cursor.fetchall()))


def hand_back(pump: Pump, units: Iterable[int]) -> None:
    Unit.objects.filter(pk__in=units, pump=pump).update(pump=None)
    wake_pumps()


@transaction.atomic
def deliver(pump: Pump, job: Job, work: Work[Any, Any], outcomes: dict[int, Any], waiting: str) -> None:
    """Store the outcomes of the units that this pump still holds, and delete those units: both or neither."""
    with connection.cursor() as cursor:
        cursor.execute("SELECT FROM jobs_job WHERE id = %s FOR NO KEY UPDATE", [job.pk])
        _read_by_index(cursor)
        cursor.execute(
            "DELETE FROM jobs_unit WHERE id = ANY(%s::bigint[]) AND pump_id = %s RETURNING id",
            [list(outcomes), pump.pk],
        )
        held = sorted(unit for (unit,) in cursor.fetchall())
    if held:
        work.store([outcomes[unit] for unit in held])
    note_progress(job, len(held), waiting)


def _read_by_index(cursor: Any) -> None:
    # The queue is empty whenever it is analysed and huge a moment later, so the planner's estimates are no guide.
    cursor.execute("SET LOCAL enable_seqscan = off; SET LOCAL enable_bitmapscan = off")
