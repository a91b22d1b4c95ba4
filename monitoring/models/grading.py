"""What people say."""

from django.conf import settings
from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.utils import timezone

from accounts.models import Project
from evals.models import Eval
from monitoring.models.result import Result


class Question(models.Model):
    """An item of the grading queue: a Human review step that a result waits at, or a spot check of its verdict."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    result = models.ForeignKey(Result, models.CASCADE, related_name="questions", db_index=False)
    key = models.CharField(max_length=64, blank=True, help_text="Of the step's visit. Empty for a spot check.")
    text = models.TextField()
    options = ArrayField(models.TextField(), help_text="For a spot check, pass and fail: its answer becomes a label.")
    asked_at = models.DateTimeField(default=timezone.now)

    claimed_by = models.CharField(max_length=60, blank=True)
    claimed_until = models.DateTimeField(null=True, blank=True)

    answer = models.TextField(blank=True)
    note = models.TextField(blank=True)
    answered_at = models.DateTimeField(null=True, blank=True)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    author_name = models.TextField(blank=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["result", "key"], name="one_question_per_step")]
        indexes = [models.Index(fields=["project", "id"], condition=Q(answered_at=None), name="question_open")]

    def __str__(self) -> str:
        return f"Question {self.pk}"


class Label(models.Model):
    """The right verdict on a target, in a person's view. It holds for every version of the eval."""

    class Source(models.TextChoices):
        CORRECTION = "correction"  # someone came across a wrong result, so these are no fair sample
        SPOT_CHECK = "spot_check"  # drawn at random

    eval = models.ForeignKey(Eval, models.CASCADE, related_name="labels", db_index=False)
    target_id = models.BigIntegerField()
    result = models.ForeignKey(Result, models.CASCADE, related_name="labels", help_text="The one that they saw.")
    source = models.CharField(max_length=20, choices=Source)
    verdict = models.CharField(
        max_length=20, choices=[(one, one.capitalize()) for one in ("passed", "failed", "skipped")]
    )
    note = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    author = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, blank=True, related_name="+")
    author_name = models.TextField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["eval", "target_id", "source"], name="one_label_per_source")]

    def __str__(self) -> str:
        return f"Label {self.pk}"
