"""Concurrency caps that hold across pumps: each pump's gate admits no more than its share."""

import time
from typing import NamedTuple

from django.db import connection, transaction

from jobs.models import LEASE, Pump, Share

SHARES_LOCK = 0x73686172
ROTATION_SECONDS = 5


class Demand(NamedTuple):
    cap: int
    wanted: int
    occupied: int  # the most that can be in use before the gate hears its new limit


def fair_split(cap: int, wants: list[int]) -> list[int]:
    """Equal parts, except that nobody gets more than they want. Of equal wants, the later get the odd slots."""
    parts = [0] * len(wants)
    for served, index in enumerate(sorted(range(len(wants)), key=wants.__getitem__)):
        parts[index] = min(wants[index], (cap - sum(parts)) // (len(wants) - served))
    return parts


@transaction.atomic
def negotiate(pump: Pump, demands: dict[str, Demand]) -> dict[str, int]:
    """Publish what this pump wants of each resource, and return how much of it the pump may now use."""
    with connection.cursor() as cursor:
        # Shares die with their pumps, so there is no need to wait for the disk.
        # All pumps queue for this lock, so a guest whose web process freezes must not keep it.
        cursor.execute(
            """
            SET LOCAL synchronous_commit = off; SET LOCAL idle_in_transaction_session_timeout = %s;
            SELECT pg_advisory_xact_lock(%s)
            """,
            [f"{LEASE.seconds}s", SHARES_LOCK],
        )
    shares = list(Share.objects.filter(resource__in=demands))
    limits, changed = {}, []
    for resource, demand in demands.items():
        others = [share for share in shares if share.resource == resource and share.pump_id != pump.pk]
        limits[resource] = _limit(pump, demand, others)
        mine = (resource, pump.pk, max(limits[resource], demand.occupied), demand.wanted)
        if mine not in [(share.resource, share.pump_id, share.held, share.wanted) for share in shares]:
            changed.append(Share(pump=pump, resource=resource, held=mine[2], wanted=demand.wanted))
    Share.objects.bulk_create(
        changed, update_conflicts=True, unique_fields=["resource", "pump"], update_fields=["held", "wanted"]
    )
    if any(share.held == share.wanted == 0 for share in changed):
        pump.shares.filter(held=0, wanted=0).delete()
    return limits


def _limit(pump: Pump, demand: Demand, others: list[Share]) -> int:
    if not demand.wanted:
        return 0
    wants = sorted([(pump.pk, demand.wanted), *((share.pump_id, share.wanted) for share in others)])
    # The order rotates, so that a cap of one still reaches every pump.
    turn = int(time.time() / ROTATION_SECONDS) % len(wants)
    wants = wants[turn:] + wants[:turn]
    parts = fair_split(demand.cap, [wanted for _, wanted in wants])
    due_to_others = sum(part for (who, _), part in zip(wants, parts, strict=True) if who != pump.pk)
    return max(0, demand.cap - max(due_to_others, sum(share.held for share in others)))
