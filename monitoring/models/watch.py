from datetime import UTC, date, datetime
from typing import Self

from django.core.validators import MaxValueValidator, MinValueValidator
from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Project
from evals import reach
from evals.models import Eval, EvalVersion
from jobs.models import Job
from traces.filters import Filter

MAX_RUNS = 1_000_000
MAX_HOURS = 24 * 366


def today() -> date:
    return datetime.now(UTC).date()


def consults(version: EvalVersion) -> bool:
    """Whether it can cost money or somebody's time."""
    return reach.reaches_judge(version.graph) or reach.reaches_person(version.graph)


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

    interrupted = models.BooleanField(default=False, help_text="It was live until a new version needed the go-ahead.")
    approved = models.ForeignKey(
        EvalVersion, models.SET_NULL, null=True, blank=True, related_name="+", help_text="What had the last go-ahead."
    )
    daily_cap = models.FloatField(
        null=True, blank=True, validators=[MinValueValidator(0), MaxValueValidator(1_000_000)]
    )
    daily_unpriced_calls = models.PositiveIntegerField(
        default=1000,
        validators=[MinValueValidator(1)],
        help_text="The cap on calls whose price is unknown, which no sum of money can limit.",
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

    @classmethod
    def of(cls, saved: Eval) -> Self:
        watch = cls.objects.filter(eval=saved).first() or cls(project_id=saved.project_id)
        watch.eval = saved
        return watch

    @property
    def wanted(self) -> Filter:
        return Filter.from_json(self.filter | {"level": self.eval.level})

    @property
    def needs_go_ahead(self) -> bool:
        """Whether the version in production asks a judge or a person something that nobody has agreed to."""
        version = self.eval.production
        if version is None or not consults(version):
            return False
        if self.approved is None:
            return True
        agreed = self.approved.graph
        adds_person = reach.reaches_person(version.graph) and not reach.reaches_person(agreed)
        return adds_person or bool(reach.changed_judges(agreed, version.graph))

    @property
    def status(self) -> str:
        return "live" if self.round_id else "awaiting_go_ahead" if self.enabled and self.needs_go_ahead else "off"

    @property
    def spent_today(self) -> float:
        return self.spent if self.spent_on == today() else 0

    @property
    def unpriced_today(self) -> int:
        return self.unpriced_calls if self.spent_on == today() else 0

    def charge(self, dollars: float, unpriced_calls: int) -> None:
        """Under its row's lock. A refund for a call of yesterday's takes today's figures no lower than zero."""
        self.spent = max(0, round(self.spent_today + dollars, 12))
        self.unpriced_calls = max(0, self.unpriced_today + unpriced_calls)
        self.spent_on = today()
        self.save(update_fields=["spent", "unpriced_calls", "spent_on"])

    def hold(self) -> str:
        """Why no judge may be called for live traffic just now, if so."""
        if not self.enabled:
            return "Live scoring is switched off."
        if self.daily_cap is not None and self.spent_today >= self.daily_cap:
            return f"The daily cap of ${self.daily_cap:g} is spent. Scoring goes on at midnight UTC."
        if self.unpriced_today >= self.daily_unpriced_calls:
            return f"The {self.daily_unpriced_calls:,} unpriced calls a day are used. Scoring goes on at midnight UTC."
        return ""


class Kept(models.Model):
    """A target that came while live scoring was interrupted. It is scored when that goes on."""

    watch = models.ForeignKey(Watch, models.CASCADE, related_name="kept", db_constraint=False)
    target_id = models.BigIntegerField(db_index=True)

    class Meta:
        verbose_name = "kept target"

    def __str__(self) -> str:
        return f"Target {self.target_id}"
