import uuid
from functools import cached_property

from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Count, Sum

from evals.statistics import Difference
from experiments.comparison.preference import LABELS, Winner, margin, win_rate
from experiments.models.comparison import Comparison
from history.models import Authored
from jobs.models import Job
from providers.models import Provider


class Judging(Authored):
    """One go of a pairwise judge over a comparison's rows."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    comparison = models.ForeignKey(Comparison, models.CASCADE, related_name="judgings")
    job = models.OneToOneField(Job, models.PROTECT, related_name="+")
    provider = models.ForeignKey(Provider, models.SET_NULL, null=True, related_name="+")
    model = models.CharField(max_length=200)
    rubric = models.TextField(blank=True)
    max_tokens = models.PositiveIntegerField(null=True, blank=True)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return f"Judged by {self.model}"

    @cached_property
    def counts(self) -> dict[Winner, int]:
        found = dict(self.preferences.order_by().values_list("winner").annotate(Count("pk")))
        return {winner: found.get(winner, 0) for winner in Winner}

    @cached_property
    def margin(self) -> Difference | None:
        return margin(self.counts)

    @cached_property
    def cost(self) -> float | None:
        spent = self.preferences.aggregate(total=Sum("cost", default=0.0), rows=Count("pk"), priced=Count("cost"))
        return float(spent["total"]) if spent["rows"] == spent["priced"] else None

    @property
    def incomplete(self) -> bool:
        """Whether the rows that have no verdict could change who is ahead."""
        won, lost = self.counts[Winner.CANDIDATE], self.counts[Winner.BASELINE]
        unjudged = self.job.total - (self.margin.scenarios if self.margin else 0)
        return unjudged > 0 and unjudged >= abs(won - lost)

    @property
    def goes_by_order(self) -> bool:
        return bool(self.margin and self.counts[Winner.SPLIT] > self.margin.scenarios / 2)

    @property
    def win_rate(self) -> dict[str, float] | None:
        """The candidate's, with its interval."""
        if self.margin is None:
            return None
        rate, low, high = map(win_rate, (self.margin.delta, *self.margin.interval))
        return {"rate": rate, "low": low, "high": high, "p": self.margin.p}


class Preference(models.Model):
    """What the judge made of one row."""

    judging = models.ForeignKey(Judging, models.CASCADE, related_name="preferences", db_index=False)
    line = models.PositiveIntegerField(help_text="The row's index among the comparison's lines.")
    winner = models.CharField(max_length=10, choices=[(winner.value, label) for winner, label in LABELS.items()])
    reasons = ArrayField(models.TextField(), help_text="With the baseline's answer as A, then as B. Or else why not.")
    cost = models.FloatField(null=True, default=0.0)

    class Meta:
        ordering = ["line"]
        constraints = [models.UniqueConstraint(fields=["judging", "line"], name="one_preference_a_row")]

    def __str__(self) -> str:
        return f"Preference {self.pk}"
