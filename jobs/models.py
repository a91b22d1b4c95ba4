import uuid
from datetime import timedelta
from typing import Self

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.utils import timezone

from accounts.models import Project

LEASE = timedelta(seconds=10)


class Status(models.TextChoices):
    PENDING = "pending"
    RUNNING = "running"
    COMPLETED = "completed"
    STOPPED = "stopped"
    FAILED = "failed"


ACTIVE = (Status.PENDING, Status.RUNNING)


class Job(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    kind = models.CharField(max_length=40)
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    priority = models.SmallIntegerField(default=0, help_text="Higher goes first; equals take turns.")
    concurrency = models.PositiveIntegerField()
    total = models.PositiveIntegerField(default=0)
    done = models.PositiveBigIntegerField(default=0)
    standing = models.BooleanField(default=False, help_text="New units reopen it, and a fault loses none.")
    waiting = models.TextField(blank=True, help_text="Why work is held up just now.")
    stop_reason = models.TextField(blank=True, help_text="Once set, no further unit starts.")
    interrupt = models.BooleanField(default=False, help_text="Whether stopping also ends the units in flight.")
    error = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    finished_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        indexes = [models.Index(fields=["project"], condition=Q(status__in=ACTIVE), name="job_active")]

    def __str__(self) -> str:
        return f"{self.kind} {self.pk}"

    @property
    def ending(self) -> Status:
        """Its status, were it to end now."""
        return Status.FAILED if self.error else Status.STOPPED if self.stop_reason else Status.COMPLETED

    @property
    def active(self) -> bool:
        return self.status in ACTIVE

    def units_left(self) -> "models.QuerySet[Unit]":
        """Free and leased ones have an index each, and one query sees a unit that moves between them."""
        return self.units.filter(pump=None).union(self.units.filter(pump__isnull=False), all=True)


class PumpQuerySet(models.QuerySet["Pump"]):
    def working(self) -> Self:
        return self.filter(seen_at__gt=Now() - LEASE, retiring=False)

    def lapsed(self) -> Self:
        return self.filter(seen_at__lte=Now() - LEASE)


class Pump(models.Model):
    """A running pump. Its units and slots are leased for as long as `seen_at` stays fresh."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    cluster = models.UUIDField()
    retiring = models.BooleanField(default=False, help_text="It ends what it has started, and takes nothing new.")
    seen_at = models.DateTimeField(db_default=Now())

    objects = PumpQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Pump {self.pk}"


class Unit(models.Model):
    """A piece of a job that is still to do. It is deleted in the transaction that stores its outcome."""

    # Units come and go by the hundred thousand, so the database checks no foreign key for them.
    job = models.ForeignKey(Job, models.CASCADE, related_name="units", db_constraint=False, db_index=False)
    pump = models.ForeignKey(Pump, models.DO_NOTHING, null=True, db_constraint=False, db_index=False)
    key = ArrayField(models.BigIntegerField(), help_text="What to work on, in the terms of the job's kind.")
    lapses = models.SmallIntegerField(db_default=0, help_text="How many pumps died while they held it.")

    class Meta:
        indexes = [
            models.Index(fields=["job", "id"], condition=Q(pump=None), name="unit_free"),
            models.Index(fields=["pump", "job"], condition=Q(pump__isnull=False), name="unit_leased"),
        ]

    def __str__(self) -> str:
        return f"Unit {self.pk}"


class Share(models.Model):
    """A pump's part of a concurrency cap that all pumps keep together."""

    pump = models.ForeignKey(Pump, models.CASCADE, related_name="shares")
    resource = models.CharField(max_length=80)
    held = models.PositiveIntegerField()
    wanted = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["resource", "pump"], name="one_share_per_pump")]

    def __str__(self) -> str:
        return f"{self.held} of {self.resource}"


class Chore(models.Model):
    """When a function that jobs.chores registers is next to run."""

    name = models.CharField(max_length=200, primary_key=True)
    due_at = models.DateTimeField(db_default=Now())

    def __str__(self) -> str:
        return self.name
