from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q

from datasets.models import Row
from evals.results import Result
from experiments.grading import CellStatus, unpack
from history.fields import OrderedJSONField
from history.models import Authored, Ranged, RangedQuerySet

MARKS = {"length": "cut off", "incomplete": "cut off", "refusal": "refused", "content_filter": "filtered"}
FINISH_REASON = models.Func("extras", template="%(expressions)s ->> 'finish_reason'", output_field=models.TextField())


class Cell(Ranged):
    """One answer to one row, with its scores. A row that has no answer yet, or was left out, has no cell."""

    column = models.ForeignKey("Column", models.CASCADE, related_name="cells", db_index=False)
    # A row that a snapshot has seen is never deleted. A constraint would read all cells for each other one that is.
    row = models.ForeignKey(Row, models.PROTECT, related_name="+", db_constraint=False, db_index=False)
    scenario = models.BigIntegerField()
    position = models.PositiveIntegerField()
    repetition = models.PositiveSmallIntegerField(default=0)
    status = models.CharField(max_length=10, choices=[(status.value, status.title()) for status in CellStatus])
    overruled = models.CharField(max_length=10, blank=True, help_text="The status that a person gave it, if one did.")

    score = models.FloatField(null=True, help_text="The mean of the scores that there are.")
    verdicts = models.TextField(blank=True, help_text="A letter for each scorer: see experiments.grading.")
    scores = ArrayField(models.FloatField(null=True), default=list)
    cost = models.FloatField(null=True)
    scoring_cost = models.FloatField(null=True, default=0.0)
    latency_ms = models.FloatField(null=True)
    input_tokens = models.PositiveIntegerField(null=True)
    output_tokens = models.PositiveIntegerField(null=True)
    tokens = models.PositiveIntegerField(null=True)
    repaired = models.BooleanField(default=False, help_text="Whether unstorable characters were replaced.")

    error = models.TextField(blank=True)
    output = models.TextField(blank=True)
    tool_calls = OrderedJSONField(null=True)
    extras = OrderedJSONField(default=dict, help_text="finish_reason, reasoning, agent_run_id, metadata, scores.")
    notes = OrderedJSONField(default=list, help_text="Each scorer's reason, and what else it had to say.")

    objects = RangedQuerySet.as_manager()

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["column", "position", "repetition"], condition=Q(valid_to=None), name="one_current_cell"
            )
        ]
        indexes = [models.Index(fields=["column", "position"], condition=Q(valid_to__isnull=False), name="past_cells")]

    def __str__(self) -> str:
        return f"Cell {self.pk}"

    @property
    def results(self) -> list[Result | None]:
        """In the order of the revision's scorers. None stands for one that has yet to run."""
        return unpack(self.verdicts, self.scores, self.notes)

    @property
    def thread(self) -> models.QuerySet["Comment"]:
        """The comments on this cell, and on those that stood in its place in other revisions."""
        place = {"cell__column": self.column_id, "cell__position": self.position, "cell__repetition": self.repetition}
        return Comment.objects.filter(**place)


class Comment(Authored):
    cell = models.ForeignKey(Cell, models.CASCADE, related_name="comments")
    text = models.TextField()
    grade = models.CharField(max_length=10, blank=True, help_text="The status that they gave it, if they overruled.")

    class Meta:
        ordering = ["pk"]

    def __str__(self) -> str:
        return f"Comment {self.pk}"
