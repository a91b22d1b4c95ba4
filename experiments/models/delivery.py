"""What lets a request be sent twice, or in parts."""

from django.db import models
from django.utils import timezone

from accounts.models import Project
from experiments.models.experiment import Experiment


class Receipt(models.Model):
    """The experiment that a request with an Idempotency-Key made."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    key = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, help_text="Of the request.")
    experiment = models.ForeignKey(Experiment, models.SET_NULL, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "key"], name="one_receipt_a_key")]

    def __str__(self) -> str:
        return self.key


class OutputPart(models.Model):
    """Some of a long list of outputs, kept until an ingest takes the whole upload."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    upload = models.UUIDField(help_text="Chosen by the sender.")
    start = models.PositiveIntegerField(help_text="The index of its first output in the whole list.")
    count = models.PositiveIntegerField()
    content = models.TextField(help_text="The outputs as JSON, not yet checked.")
    received_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "upload", "start"], name="one_part_a_place")]

    def __str__(self) -> str:
        return f"Outputs from {self.start:,}"
