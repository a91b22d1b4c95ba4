import uuid
from datetime import datetime, timedelta

from django.contrib.postgres.fields import ArrayField
from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.urls import reverse
from django.utils import timezone

from accounts.models import Named, Project
from alerts.metrics import Metric, Reading, breaches, span_of
from evals.models import Eval
from evals.reach import lower_is_better
from history.figures import percentage

MAX_WINDOW_MINUTES = 30 * 24 * 60
MIN_SAMPLE = 20


class Channel(Named):
    """Somewhere outside the portal that messages go to."""

    class Kind(models.TextChoices):
        SLACK = "slack"
        WEBHOOK = "webhook"
        EMAIL = "email"

    class Event(models.TextChoices):
        PROMOTION = "promotion.requested", "Promotion requests"
        EXPERIMENT = "experiment.finished", "Finished experiments"

    kind = models.CharField(max_length=20, choices=Kind)
    recipients = ArrayField(models.EmailField(), default=list, blank=True)
    host = models.TextField(blank=True, help_text="All that is ever shown of its URL.")
    encrypted_url = models.TextField(blank=True, editable=False)
    encrypted_secret = models.TextField(blank=True, editable=False)
    events = ArrayField(
        models.CharField(max_length=40, choices=Event), default=list, blank=True, help_text="Besides its rules' alerts."
    )

    def get_absolute_url(self) -> str:
        return reverse("alerts:channel", args=[self.project.slug, self.pk])

    @property
    def destination(self) -> str:
        return self.host or ", ".join(self.recipients)

    @property
    def event_names(self) -> list[str]:
        return [Channel.Event(event).label for event in self.events]


class Rule(Named):
    eval = models.ForeignKey(Eval, models.CASCADE, related_name="rules")
    metric = models.CharField(max_length=20, choices=Metric)
    threshold = models.FloatField(validators=[MinValueValidator(0), MaxValueValidator(1_000_000)])
    window_minutes = models.PositiveIntegerField(
        default=60, validators=[MinValueValidator(1), MaxValueValidator(MAX_WINDOW_MINUTES)]
    )
    min_sample = models.PositiveIntegerField(default=MIN_SAMPLE, validators=[MinValueValidator(1)])
    channels = models.ManyToManyField(Channel, blank=True, related_name="rules")
    enabled = models.BooleanField(default=True)

    way = models.CharField(max_length=5, editable=False, help_text="Above or below: whichever is worse.")
    firing_since = models.DateTimeField(null=True, blank=True)
    calm_since = models.DateTimeField(null=True, blank=True, help_text="While firing: since when it has been within.")
    value = models.FloatField(null=True, blank=True)
    sample = models.PositiveIntegerField(default=0)
    left_out = models.PositiveIntegerField(default=0)
    checked_at = models.DateTimeField(null=True, blank=True)
    due_at = models.DateTimeField(default=timezone.now, db_index=True)

    def get_absolute_url(self) -> str:
        return reverse("alerts:list", args=[self.project.slug])

    def find_way(self) -> None:
        self.way = self.measure.way(lower_is_better(self.eval.version().graph))

    @property
    def measure(self) -> Metric:
        return Metric(self.metric)

    @property
    def channel_names(self) -> list[str]:
        return [channel.name for channel in self.channels.all()]

    @property
    def window(self) -> timedelta:
        return timedelta(minutes=self.window_minutes)

    @property
    def breached(self) -> bool | None:
        return breaches(self.measure, self.way, self.threshold, self.min_sample, Reading(self.value, self.sample))

    @property
    def status(self) -> str:
        if not self.enabled:
            return "paused"
        return "firing" if self.firing_since else "waiting" if self.breached is None else "ok"

    @property
    def condition(self) -> str:
        measure = self.measure
        return f"{measure.label} {self.way} {measure.show(self.threshold)} in the last {span_of(self.window_minutes)}"

    @property
    def figure(self) -> str:
        if self.value is None:
            return ""
        return percentage(self.value) if self.measure.is_rate else self.measure.show(self.value)

    @property
    def basis(self) -> str:
        apart = "of unknown cost" if self.measure is Metric.SPEND else "more with no verdict"
        counted = f"{self.sample:,} result{'s' * (self.sample != 1)}"
        return f"{counted}, {self.left_out:,} {apart}" if self.left_out else counted


class Message(models.Model):
    """Something that happened. The portal shows them all, and deliveries take them to channels."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    rule = models.ForeignKey(Rule, models.SET_NULL, null=True, blank=True, related_name="messages")
    event = models.CharField(max_length=40)
    title = models.TextField()
    text = models.TextField()
    path = models.TextField()
    data = models.JSONField(default=dict, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["project", "-id"])]

    def __str__(self) -> str:
        return self.title


class Delivery(models.Model):
    class Status(models.TextChoices):
        PENDING = "pending"
        DELIVERED = "delivered"
        FAILED = "failed"

    message = models.ForeignKey(Message, models.CASCADE, related_name="deliveries", db_index=False)
    channel = models.ForeignKey(Channel, models.CASCADE, related_name="deliveries")
    key = models.UUIDField(default=uuid.uuid4, help_text="The same at every attempt, so a receiver can drop a repeat.")
    status = models.CharField(max_length=20, choices=Status, default=Status.PENDING)
    attempts = models.PositiveSmallIntegerField(default=0)
    due_at = models.DateTimeField(default=timezone.now)
    log = models.JSONField(default=list, blank=True, help_text="The time and outcome of each attempt.")

    class Meta:
        verbose_name_plural = "deliveries"
        constraints = [models.UniqueConstraint(fields=["message", "channel"], name="one_delivery_per_channel")]
        indexes = [models.Index(fields=["channel", "id"], condition=Q(status="pending"), name="delivery_pending")]

    def __str__(self) -> str:
        return f"Delivery {self.pk}"

    @property
    def history(self) -> list[tuple[datetime, str]]:
        return [(datetime.fromisoformat(entry["at"]), entry["outcome"]) for entry in self.log]
