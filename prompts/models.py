from django.db import models
from django.urls import reverse

from accounts.models import Named
from history.fields import OrderedJSONField
from history.models import Version
from prompts import templating


class Prompt(Named):
    def get_absolute_url(self) -> str:
        return reverse("prompts:detail", args=[self.project.slug, self.pk])


class PromptVersion(Version):
    prompt = models.ForeignKey(Prompt, models.CASCADE, related_name="versions")
    messages = OrderedJSONField()
    model = models.CharField(max_length=200, blank=True, help_text="The model that this version is meant for.")
    params = OrderedJSONField(default=dict, blank=True)

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["prompt", "number"], name="prompt_version_number")]

    def __str__(self) -> str:
        return f"{self.prompt.name} v{self.number}"

    @property
    def version_hash(self) -> str:
        return self.fingerprint

    @property
    def variables(self) -> list[str]:
        return templating.variables(self.messages)
