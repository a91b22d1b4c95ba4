"""A published version of an agent, which holds its own models, tools and graph."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from django.core.exceptions import ValidationError

from accounts.models import Project
from agents.models import Agent, AgentVersion, Service
from agents.running import Outcome
from datasets.models import Table
from experiments.columns.base import Answerer, Facet, Means, Sent, Values
from experiments.columns.fields import variable_keys
from experiments.columns.made import Made
from experiments.columns.traced import take_outcome, take_spend
from experiments.forecast import ANSWER_TOKENS, Forecast, answer_tokens, mean_tokens
from experiments.models import Column
from experiments.spec import ColumnSpec
from providers.models import Provider


class AgentColumn(Answerer[Sent]):
    takes = ("agent", "version")
    noun = "An agent's column"

    @classmethod
    def resolve(cls, project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
        version = Agent.find(project, spec.agent, "agent").version(spec.version)
        for model, ids in ((Provider, version.provider_ids), (Service, version.service_ids)):
            if model.objects.filter(project=project, pk__in=ids).count() < len(ids):
                problem = f"{version} calls a {model._meta.verbose_name} that has been deleted."
                raise ValidationError({"agent": f"{problem} Publish a version without it."})
        return Column(agent_version=version, reads=variable_keys(version, version.variables, table, "agent"))

    @cached_property
    def version(self) -> AgentVersion:
        assert self.column.agent_version
        return self.column.agent_version

    def spec(self) -> dict[str, Any]:
        return {"agent": str(self.version.agent_id), "version": self.version.number}

    def accepts(self, key: str) -> tuple[str, ...]:
        return self._accepted_in([message for step in self.version.graph.steps for message in step.messages], key)

    def request(self, values: Values) -> Sent:
        return Sent(self.given(values))

    async def answer(self, request: Sent, means: Means, made: Made) -> None:
        outcome = Outcome()
        made.salvage = lambda: take_spend(outcome.so_far(), made)
        take_outcome(await means.runner.run(self.version, request.inputs, means.caller, outcome), made)

    def tools(self, request: Sent) -> list[dict[str, Any]] | None:
        return self.version.tools or None

    @property
    def offers_tools(self) -> bool:
        return bool(self.version.tools)

    @property
    def providers(self) -> list[str]:
        return self.version.provider_ids

    def foresee(self, forecast: Forecast, sample: Sequence[Values], count: int) -> None:
        """A step with tools is taken to use one round of them."""
        forecast.note_variables(self.version, count)
        graph, given = self.version.graph, [self.given(values) for values in sample]
        providers = {str(one.pk): one for one in Provider.objects.filter(pk__in=self.providers)}
        for step in graph.steps:
            tools = [tool.definition for tool in graph.tools_of(step).values()]
            tokens = mean_tokens([step.messages, tools, [row.get(name) for name in step.variables]] for row in given)
            tokens += ANSWER_TOKENS * sum(name not in graph.inputs for name in step.variables)
            calls = count * (2 if tools else 1)
            forecast.calls += calls
            forecast.price(providers[step.provider], step.model, calls, tokens, answer_tokens(step.params))

    def facets(self) -> Iterator[Facet]:
        graph = self.version.graph
        yield Facet("prompt", [(step.name, step.messages) for step in graph.steps], str(self.version))
        models = [(step.provider, step.model) for step in graph.steps]
        words = ", ".join(dict.fromkeys(step.model for step in graph.steps))
        yield Facet("model", models if len(set(models)) > 1 else models[0], f"{words} in {self.version}")
        settings = {
            step.name: (step.params, graph.tools_of(step), step.max_rounds if step.tools else None)
            for step in graph.steps
            if step.params or step.tools
        }
        yield Facet("params", settings, f"the tools and parameters of {self.version}" if settings else "defaults")
