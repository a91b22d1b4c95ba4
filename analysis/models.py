from typing import Any

from django.contrib.postgres.fields import ArrayField
from django.db import models

from datasets.models import Row, Snapshot
from evals.models import Eval, EvalVersion
from evals.results import Subject
from history.fields import OrderedJSONField, as_text
from history.models import Authored
from jobs.models import Job


class Sample(Authored):
    """Results of one version, drawn at random for people to grade, with the counts of all that they were drawn from."""

    version = models.ForeignKey(EvalVersion, models.CASCADE, related_name="samples")
    since = models.DateTimeField()
    passed = models.PositiveIntegerField()
    failed = models.PositiveIntegerField()
    targets = ArrayField(models.BigIntegerField())

    def __str__(self) -> str:
        return f"Sample of {self.version}"


class Exam(Authored):
    """A version run over a dataset whose rows each hold an answer and the right verdict on it."""

    version = models.ForeignKey(EvalVersion, models.CASCADE, related_name="exams")
    snapshot = models.ForeignKey(Snapshot, models.CASCADE, related_name="+")
    job = models.OneToOneField(Job, models.CASCADE, related_name="+")
    output_key = models.TextField(help_text="The key of the column that holds the answer.")
    label_key = models.TextField(blank=True, help_text="That of the column with the verdict. Empty for Expected.")

    def __str__(self) -> str:
        return f"{self.version} on {self.snapshot}"

    def label_of(self, row: Row) -> Any:
        return row.values.get(self.label_key) if self.label_key else row.expected

    def subject_of(self, row: Row) -> Subject:
        """With the label nowhere in it."""
        table, values = self.snapshot, {key: value for key, value in row.values.items() if key != self.label_key}
        given = table.by_name(
            {key: values[key] for key in table.input_keys if key in values and key != self.output_key}
        )
        output = values.get(self.output_key)
        return Subject(
            "" if output is None else as_text(output),
            next(iter(given.values())) if len(given) == 1 else given or None,
            row.expected if self.label_key else None,
            table.by_name(values),
        )


class Mark(models.Model):
    exam = models.ForeignKey(Exam, models.CASCADE, related_name="marks", db_index=False)
    row = models.ForeignKey(Row, models.CASCADE, related_name="+")
    should_pass = models.BooleanField()
    verdict = models.CharField(max_length=20)
    reason = models.TextField(blank=True)
    cost = models.FloatField(null=True)
    path = OrderedJSONField(default=list)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["exam", "row"], name="one_mark_per_row")]

    def __str__(self) -> str:
        return f"Mark {self.pk}"


class Tally(models.Model):
    """Results of one kind in a quarter of an hour, which is as finely as time zones cut a day.

    Triggers on the results' table append a row for each change, so writers never wait for each other and the sums are
    always exact. A chore merges those rows.
    """

    eval = models.ForeignKey(Eval, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    version = models.ForeignKey(EvalVersion, models.DO_NOTHING, related_name="+", db_constraint=False, db_index=False)
    at = models.DateTimeField()
    verdict = models.CharField(max_length=20)
    route = ArrayField(models.SmallIntegerField())
    results = models.BigIntegerField()
    priced = models.BigIntegerField()
    cost = models.DecimalField(max_digits=36, decimal_places=12, help_text="Decimal, so that what is undone leaves 0.")
    scores = models.DecimalField(max_digits=36, decimal_places=12)
    merged = models.BooleanField(db_default=False)

    class Meta:
        verbose_name_plural = "tallies"
        indexes = [
            models.Index(fields=["eval", "at"]),
            models.Index(fields=["id"], condition=models.Q(merged=False), name="tally_unmerged"),
        ]

    def __str__(self) -> str:
        return f"Tally {self.pk}"
