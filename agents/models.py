from functools import cached_property
from typing import Any

from django.core.validators import MaxValueValidator, MinValueValidator, RegexValidator
from django.db import models
from django.urls import reverse
from django.utils import timezone

from accounts.models import Named
from agents.graph import Graph
from history.fields import OrderedJSONField
from history.models import Authored, Version


class Agent(Named):
    archived_at = models.DateTimeField(null=True, blank=True)

    def get_absolute_url(self) -> str:
        return reverse("agents:detail", args=[self.project.slug, self.pk])

    def version(self, number: int | None = None) -> "AgentVersion":
        """The published version with this number, or the latest."""
        return self._numbered(self.versions.all(), number)


class AgentVersion(Version):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="versions", db_index=False)
    content = OrderedJSONField(help_text="Its steps and tools, with every default written out.")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["agent", "number"], name="agent_version_number")]

    def __str__(self) -> str:
        return f"{self.agent.name} v{self.number}"

    def get_absolute_url(self) -> str:
        return f"{self.agent.get_absolute_url()}?version={self.number}"

    @cached_property
    def graph(self) -> Graph:
        return Graph.model_validate(self.content)

    @property
    def variables(self) -> list[str]:
        return self.graph.inputs

    @property
    def provider_ids(self) -> list[str]:
        return self.graph.provider_ids

    @property
    def service_ids(self) -> list[str]:
        return self.graph.service_ids

    @cached_property
    def tools(self) -> list[dict[str, Any]]:
        """Those that its steps are offered, in OpenAI's shape."""
        return [tool.definition for tool in self.graph.tools]


class Draft(Authored):
    """Work towards a version. Each person has their own, and no experiment can run one."""

    agent = models.ForeignKey(Agent, models.CASCADE, related_name="drafts")
    content = OrderedJSONField()
    base = models.PositiveIntegerField(default=0, help_text="The agent's latest version when this was begun.")
    saved_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["-saved_at"]

    def __str__(self) -> str:
        return f"{self.agent.name}, draft by {self.author_name}"


class Service(Named):
    """An HTTP endpoint of the team's own: a tool of agents, or a column of experiments."""

    url = models.CharField("URL", max_length=500)
    header = models.CharField(
        max_length=60,
        default="Authorization",
        validators=[RegexValidator(r"\A[A-Za-z][A-Za-z0-9_-]*\Z", "A header's name holds letters, digits and “-”.")],
    )
    encrypted_secret = models.TextField(blank=True, editable=False)
    max_concurrency = models.PositiveIntegerField(
        null=True, blank=True, validators=[MinValueValidator(1), MaxValueValidator(10_000)]
    )
    timeout_seconds = models.PositiveIntegerField(
        default=60, validators=[MinValueValidator(1), MaxValueValidator(3600)]
    )

    def get_absolute_url(self) -> str:
        return reverse("agents:service", args=[self.project.slug, self.pk])

    @property
    def has_secret(self) -> bool:
        return bool(self.encrypted_secret)
