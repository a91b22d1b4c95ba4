from typing import Self

from django.db import models
from django.urls import reverse
from django.utils.functional import cached_property

from accounts.models import Named
from evals import reach
from evals.checks.base import Step
from evals.graph import Node, nodes_of
from evals.interpreter import Program
from history.fields import OrderedJSONField
from history.models import Version
from traces.spans import Level

AUTHORING = "authoring"  # the author of a version that a model proposed. The audit log names who asked for it


class EvalQuerySet(models.QuerySet["Eval"]):
    def whole(self) -> Self:
        """With the version in production and the newest ones, in two queries."""
        newest = models.Prefetch("versions", _newest_by_author(EvalVersion.objects.all()), to_attr="newest")
        return self.select_related("project", "production").prefetch_related(newest)


class Eval(Named):
    level = models.CharField(max_length=20, choices=Level, default=Level.SPAN)
    production = models.ForeignKey("EvalVersion", models.SET_NULL, null=True, blank=True, related_name="+")

    objects = EvalQuerySet.as_manager()

    def get_absolute_url(self) -> str:
        return reverse("evals:detail", args=[self.project.slug, self.pk])

    @cached_property
    def newest(self) -> list["EvalVersion"]:
        return list(_newest_by_author(self.versions.all()))

    @property
    def latest(self) -> "EvalVersion":
        return max(self.newest, key=lambda version: version.number)

    def why_not(self, *, tools: bool) -> str:
        """Why it cannot score an experiment, if it cannot. `tools` says whether any answer can hold tool calls."""
        version = self.version()
        version.eval = self
        if not (tools or version.inapplicable) and reach.reads_tool_calls(version.graph, version.defaults["mapping"]):
            return "It reads tool calls, and no column offers its model any tools."
        return version.inapplicable

    def version(self, number: int | None = None) -> "EvalVersion":
        """By default the one in production, else the latest. A model's proposal comes after any that a person saved."""
        if number is None:
            return self.production or max(self.newest, key=lambda one: (one.author_name != AUTHORING, one.number))
        return self._numbered(self.versions.all(), number)


class EvalVersion(Version):
    eval = models.ForeignKey(Eval, models.CASCADE, related_name="versions")
    graph = OrderedJSONField()
    defaults = OrderedJSONField(default=dict, help_text="Its threshold, required and mapping, unless a run sets them.")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["eval", "number"], name="eval_version_number")]

    def __str__(self) -> str:
        return f"{self.eval.name} v{self.number}"

    @cached_property
    def nodes(self) -> list[Node]:
        return nodes_of(self.graph)

    @property
    def step(self) -> Step:
        """The first, and for a simple scorer the only one."""
        return self.nodes[0].step

    @property
    def outline(self) -> str:
        return " · ".join(node.title for node in self.nodes if node.step.answers)

    @property
    def summary(self) -> str:
        return self.step.summary if len(self.nodes) == 1 else self.outline

    @property
    def needs_expected(self) -> bool:
        """Such a one was made for experiments: live traffic comes with no right answer."""
        return any(
            source == "expected" and name not in node.step.optional_inputs
            for node in self.nodes
            for name, source in node.sources(self.defaults["mapping"]).items()
        )

    @property
    def is_draft(self) -> bool:
        """Newer than the version in production, if there is one."""
        production = self.eval.production
        return production is None or self.number > production.number

    @property
    def inapplicable(self) -> str:
        if self.eval.level != Level.SPAN:
            return f"It scores a whole {self.eval.level}, and an experiment's cell is one answer to one input."
        if reach.reaches_person(self.graph):
            return "It can ask a person, and an experiment does not wait for one."
        if reach.TOOL_RESULTS in reach.sources_of(self.nodes, self.defaults["mapping"]):
            return "It reads what tools returned, and a column runs no tools."
        return ""

    def program(self) -> Program:
        return Program(self.graph, self.defaults["mapping"], self.defaults["threshold"])


def _newest_by_author(versions: models.QuerySet[EvalVersion]) -> models.QuerySet[EvalVersion]:
    return versions.order_by("eval_id", "author_name", "-number").distinct("eval_id", "author_name")
