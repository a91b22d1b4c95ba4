from django.db import models

from accounts.models import Named
from history.fields import OrderedJSONField
from history.models import Version


class Eval(Named):
    class Level(models.TextChoices):
        SPAN = "span"
        RUN = "run"
        CONVERSATION = "conversation"

    level = models.CharField(max_length=20, choices=Level, default=Level.SPAN)


class EvalVersion(Version):
    eval = models.ForeignKey(Eval, models.CASCADE, related_name="versions")
    graph = OrderedJSONField()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["eval", "number"], name="eval_version_number")]

    def __str__(self) -> str:
        return f"{self.eval.name} v{self.number}"
