from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Project
from evals.models import Eval, EvalVersion
from jobs.models import Job

MAX_RUNS = 1_000_000
MAX_HOURS = 24 * 366


class Round(models.Model):
    """A scoring run of one version: either all its live traffic, or one window of history."""

    version = models.ForeignKey(EvalVersion, models.CASCADE, related_name="rounds")
    job = models.OneToOneField(Job, models.CASCADE, null=True, related_name="+", help_text="Empty until it starts.")
    retry_at = models.DateTimeField(default=timezone.now, help_text="When its delayed results may be tried again.")
    created_at = models.DateTimeField(default=timezone.now)

    rescoring = models.BooleanField(default=False)
    last_runs = models.PositiveIntegerField(null=True, blank=True)
    last_hours = models.PositiveIntegerField(null=True, blank=True)
    estimate = models.JSONField(default=dict, blank=True)
    confirmed = models.BooleanField(default=False, help_text="Whether it may call judges and ask people.")
    unasked = models.PositiveIntegerField(default=0, help_text="Targets left out for want of the go-ahead.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version"], condition=Q(rescoring=False), name="one_live_round")]

    def __str__(self) -> str:
        return f"{'Re-scoring' if self.rescoring else 'Live scoring'} by {self.version}"


class Watch(models.Model):
    """Which traffic an eval scores, and what it may spend on that."""

    eval = models.OneToOneField(Eval, models.CASCADE, primary_key=True, related_name="watch")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    enabled = models.BooleanField(default=False)
    filter = models.JSONField(default=dict, blank=True, help_text="The search and conditions of a trace filter.")
    sampling = models.FloatField(default=1, validators=[MinValueValidator(0.0001), MaxValueValidator(1)])
    round = models.ForeignKey(
        Round,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="Where new traffic goes, if anywhere.",
    )

    approved = models.ForeignKey(
        EvalVersion, models.SET_NULL, null=True, blank=True, related_name="+", help_text="What had the last go-ahead."
    )
    daily_cap = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1_000_000)]
    )
    daily_unpriced_calls = models.PositiveIntegerField(
        default=1000, help_text="The cap on calls whose price is unknown, which no sum of money can limit."
    )
    spent_on = models.DateField(null=True, blank=True, help_text="The day, in UTC, of the next two figures.")
    spent = models.FloatField(default=0)
    unpriced_calls = models.PositiveIntegerField(default=0)

    rescore_runs = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(MAX_RUNS)]
    )
    rescore_hours = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(MAX_HOURS)]
    )

    class Meta:
        verbose_name_plural = "watches"

    def __str__(self) -> str:
        return self.eval.name
