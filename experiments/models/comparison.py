import uuid
from functools import cached_property
from typing import Any

import numpy as np
from django.db import models
from django.utils import timezone
from pydantic import TypeAdapter

from experiments.comparison.pairing import LINE
from experiments.comparison.reading import Reading
from experiments.comparison.scenarios import Array
from experiments.comparison.shapes import ComparisonJson, measure_json, pass_rate_json
from experiments.comparison.summary import Outcome, Summary
from experiments.models.experiment import Column, Revision
from history.fields import OrderedJSONField

SUMMARY = TypeAdapter(Summary)


class SummaryField(OrderedJSONField):
    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        return SUMMARY.dump_json(value).decode()

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return value and SUMMARY.validate_python(value)  # None at the end of an outer join


class WithoutLines(models.Manager["Comparison"]):
    def get_queryset(self) -> models.QuerySet["Comparison"]:
        return super().get_queryset().defer("packed_lines")


class Comparison(models.Model):
    """A column at a revision, the candidate, set against another. It outlives its baseline, and never changes."""

    class Against(models.TextChoices):
        BASELINE_RUN = "baseline_run"
        FIRST_COLUMN = "first_column"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    revision = models.ForeignKey(Revision, models.CASCADE, related_name="comparisons", db_index=False)
    column = models.ForeignKey(Column, models.CASCADE, related_name="+")
    baseline_revision = models.ForeignKey(Revision, models.SET_NULL, null=True, related_name="+")
    baseline_column = models.ForeignKey(Column, models.SET_NULL, null=True, related_name="+")
    baseline_name = models.TextField()
    against = models.CharField(max_length=20, choices=Against, blank=True, help_text="Set if it is part of a verdict.")
    place = models.PositiveSmallIntegerField(default=0)
    summary = SummaryField(editable=False)
    packed_lines = models.BinaryField(help_text="A record for each scenario: see experiments.comparison.pairing.")
    created_at = models.DateTimeField(default=timezone.now)

    objects = WithoutLines()

    class Meta:
        ordering = ["place"]
        constraints = [
            models.UniqueConstraint(
                fields=["revision", "column", "baseline_revision", "baseline_column"], name="one_comparison_a_pair"
            )
        ]

    def __str__(self) -> str:
        return f"{self.column} against {self.baseline_name}"

    @cached_property
    def lines(self) -> Array:
        return np.frombuffer(self.packed_lines, LINE)

    @property
    def reading(self) -> Reading:
        return Reading(self.summary)

    def positions(self, outcome: str) -> list[int]:
        """Those of one class, such as "regressed", in the candidate's run."""
        return list(self.lines["candidate"][self.lines["outcome"] == Outcome(outcome).code].tolist())

    def as_json(self) -> ComparisonJson:
        summary: Summary = self.summary
        return {
            "baseline": str(self.baseline_column_id) if self.baseline_column_id else None,
            "candidate": str(self.column_id),
            "grade": summary.grade,
            "refused": summary.refused,
            "incomplete": summary.incomplete,
            "changed": [change.dimension for change in summary.changes],
            "counts": summary.counts,
            "pass_rate": pass_rate_json(summary.pass_rate, summary.difference),
            "certain": summary.certain,
            "sentence": self.reading.sentence,
            "better": self.reading.better,
            "score": measure_json(summary.score),
            "cost": measure_json(summary.cost),
            "latency_ms": measure_json(summary.latency_ms),
            "scorers": [
                {"name": scorer.name, "pass_rate": measure_json(scorer.pass_rate), "score": measure_json(scorer.score)}
                for scorer in summary.scorers
            ],
            "unshared_scorers": summary.unshared_scorers,
            "missing": summary.missing,
            "edited": summary.edited,
            "expected_edited": summary.expected_edited,
            "unsampled": summary.unsampled,
            "flaky": summary.flaky,
        }
