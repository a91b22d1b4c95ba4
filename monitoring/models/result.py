from django.contrib.postgres.fields import ArrayField
from django.db import models
from django.db.models import Q
from django.db.models.functions import Now
from django.urls import reverse

from accounts.models import Project
from evals.models import Eval, EvalVersion
from history.fields import OrderedJSONField
from monitoring.models.watch import Round
from traces.spans import Level


class State(models.TextChoices):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    ERRORED = "errored"
    WAITING = "waiting", "Waiting for a person"
    DELAYED = "delayed"  # by an outage or the daily cap
    QUEUED = "queued"  # to go on, after a delay or a person's answer


DECIDED = (State.PASSED, State.FAILED)  # what a pass rate is made of
VERDICTS = {"pass": State.PASSED, "fail": State.FAILED, "skipped": State.SKIPPED}  # by a Verdict step's words
OWED = (State.DELAYED, State.QUEUED)


class Result(models.Model):
    """What one version of an eval said of one span, run or conversation.

    Results are written by the thousand, so the database checks no foreign key for them.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_constraint=False, db_index=False)
    eval = models.ForeignKey(Eval, models.CASCADE, related_name="results", db_constraint=False, db_index=False)
    version = models.ForeignKey(
        EvalVersion, models.CASCADE, related_name="results", db_constraint=False, db_index=False
    )
    round = models.ForeignKey(Round, models.DO_NOTHING, related_name="results", db_constraint=False, db_index=False)
    level = models.CharField(max_length=20, choices=Level)
    target_id = models.BigIntegerField(help_text="The primary key of the span, run or conversation.")
    run_id = models.BigIntegerField(null=True, help_text="A span's run, so that a search of runs need read no span.")
    at = models.DateTimeField(help_text="When the target started.")
    scored_at = models.DateTimeField(db_default=Now())
    rescored = models.BooleanField(default=False)
    mishaps = models.PositiveSmallIntegerField(db_default=0, help_text="How often its judge timed out or broke.")

    verdict = models.CharField(max_length=20, choices=State)
    score = models.FloatField(null=True)
    cost = models.FloatField(null=True, help_text="What scoring cost. Empty if a judge's price is unknown.")
    route = ArrayField(models.SmallIntegerField(), default=list, help_text="Its steps, by their place in the graph.")
    reason = models.TextField(blank=True)
    path = OrderedJSONField(default=list, help_text="Each step's answer, as `evals.results.Visit` dumps it.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["version", "target_id"], name="one_result_per_target")]
        indexes = [
            # Analysis, alerts and searches find all that they need in these, and read no row.
            models.Index(fields=["eval", "at", "id"], include=["version", "verdict", "target_id"], name="result_order"),
            models.Index(
                fields=["eval", "scored_at"], include=["verdict", "score", "cost", "rescored"], name="result_scored"
            ),
            models.Index(
                fields=["eval", "verdict", "at", "id"], include=["version", "target_id"], name="result_verdict"
            ),
            models.Index(fields=["eval", "verdict", "run_id"], name="result_run"),
            models.Index(fields=["target_id", "level"], name="result_target"),
            models.Index(fields=["round", "verdict", "id"], condition=Q(verdict__in=OWED), name="result_owed"),
        ]

    def __str__(self) -> str:
        return f"Result {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("monitoring:result", args=[self.project.slug, self.pk])
