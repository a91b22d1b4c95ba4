"""A kind of job for tests: it squares its key, and stores that in the audit log, which nothing can take back."""

import asyncio
import threading

from django.db import transaction

from history.models import AuditEntry
from jobs.actions import add_units
from jobs.kinds import Work
from jobs.models import Job

BROKEN = 13


class Squares(Work, kind="squares"):
    held = threading.Event()  # while set, no unit ends
    started = []

    def __init__(self, job, context):
        self.job = job

    def load(self, keys):
        return [number for (number,) in keys]

    async def perform(self, number):
        self.started.append(number)
        while self.held.is_set():  # noqa: ASYNC110
            await asyncio.sleep(0.01)
        if number == -BROKEN:
            raise ZeroDivisionError
        return number * number

    def give_up(self, number, reason):
        return reason

    def store(self, outcomes):
        if BROKEN**4 in outcomes:
            raise KeyError
        AuditEntry.objects.bulk_create(
            AuditEntry(project_id=self.job.project_id, action="square", target_id=self.job.pk, details=outcome)
            for outcome in outcomes
        )

    @classmethod
    def finish(cls, job):
        AuditEntry.objects.create(project_id=job.project_id, action="finish", target_id=job.pk)


@transaction.atomic
def start(project, numbers, concurrency=4):
    job = Job.objects.create(project=project, kind="squares", concurrency=concurrency)
    add_units(job, "SELECT ARRAY[number] FROM unnest(%s::bigint[]) AS number", [list(numbers)])
    return job


def stored(job, action="square"):
    return sorted(AuditEntry.objects.filter(action=action, target_id=job.pk).values_list("details", flat=True), key=str)
