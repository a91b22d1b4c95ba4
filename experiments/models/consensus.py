from django.contrib.postgres.fields import ArrayField
from django.db import models

from experiments.models.cell import Cell
from experiments.models.experiment import Experiment


class Consensus(models.Model):
    """How a row's vote came out. A rerun takes it again only if the row's answers have changed."""

    class Outcome(models.TextChoices):
        WON = "won"  # and is yet to be written to the dataset
        CONFIRMED = "confirmed", "Got Expected"
        KEPT = "kept", "Already had Expected"
        EDITED = "edited", "Edited since"
        DISAGREED = "disagreed"
        ERRORED = "errored"

    experiment = models.ForeignKey(Experiment, models.CASCADE, related_name="consensuses", db_index=False)
    position = models.PositiveIntegerField()
    ballot = models.CharField(max_length=64, help_text="The fingerprint of the answers that were voted on.")
    outcome = models.CharField(max_length=10, choices=Outcome)
    error = models.TextField(blank=True)
    # It goes with its experiment, and an index on it would serve nothing else.
    cell = models.ForeignKey(Cell, models.DO_NOTHING, null=True, related_name="+", db_constraint=False, db_index=False)
    voters = ArrayField(models.PositiveSmallIntegerField(), default=list, help_text="The winning columns' places.")

    class Meta:
        verbose_name_plural = "consensuses"
        constraints = [models.UniqueConstraint(fields=["experiment", "position"], name="one_consensus_a_row")]

    def __str__(self) -> str:
        return f"Consensus {self.pk}"
