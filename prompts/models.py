from django.core.validators import RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import Named
from history.fields import OrderedJSONField
from history.models import Authored, Version
from prompts import templating

PRODUCTION = "production"


class Prompt(Named):
    def get_absolute_url(self) -> str:
        return reverse("prompts:detail", args=[self.project.slug, self.pk])

    def version(self, number: int | None = None) -> "PromptVersion":
        """The published version with this number, or the latest."""
        return self._numbered(self.versions.all(), number)

    def labelled(self, label: str) -> "PromptVersion | None":
        return self.versions.filter(labels__name=label).first()


class Wording(models.Model):
    messages = OrderedJSONField()
    model = models.CharField(max_length=200, blank=True, help_text="The model that this version is meant for.")
    params = OrderedJSONField(default=dict, blank=True)

    class Meta:
        abstract = True

    @property
    def variables(self) -> list[str]:
        return templating.variables(self.messages)


class PromptVersion(Version, Wording):
    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="versions")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["prompt", "number"], name="prompt_version_number")]

    def __str__(self) -> str:
        return f"{self.prompt.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return f"{self.prompt.get_absolute_url()}?version={self.number}"


class Draft(Authored, Wording):
    """Work towards a version. Each person has their own, and none can be run."""

    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="drafts")
    base = models.PositiveIntegerField(default=0, help_text="The prompt's latest version when this was begun.")
    note = models.TextField(blank=True)
    saved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-saved_at"]

    def __str__(self) -> str:
        return f"{self.prompt.name}, draft by {self.author_name}"


class Label(models.Model):
    """A name by which applications ask for one version of a prompt."""

    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="labels", db_index=False)
    name = models.CharField(
        max_length=60,
        validators=[RegexValidator(r"\A[a-z0-9][a-z0-9._-]*\Z", "A label holds letters, digits, “.”, “_” and “-”.")],
    )
    version = models.ForeignKey(PromptVersion, models.PROTECT, related_name="labels")

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["prompt", "name"], name="prompt_label_name")]

    def __str__(self) -> str:
        return self.name
