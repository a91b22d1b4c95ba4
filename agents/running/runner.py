from collections.abc import Iterable, Mapping
from typing import Any

from agents.graph import Graph
from agents.models import AgentVersion, Service
from agents.running.line import Line
from agents.running.outcome import Outcome, note, note_spend
from agents.running.protocol import take_answer
from agents.running.walk import Walk
from jobs.context import Context
from providers.caller import Caller
from providers.chat import CallError
from providers.failures import RequestError
from traces.spans import Kind


class Runner:
    """One job's agents and services. Make it on a thread that may use the database; its calls never do, nor raise."""

    def __init__(
        self, context: Context, versions: Iterable[AgentVersion] = (), services: Iterable[Service] = ()
    ) -> None:
        """`services` are those that stand as columns. The job's `Caller` needs each version's `provider_ids`."""
        versions = list(versions)
        self._names = {version.pk: (version.agent.name, str(version)) for version in versions}
        tools = Service.objects.filter(pk__in=[pk for version in versions for pk in version.service_ids])
        self._lines = {str(service.pk): Line(service, context) for service in (*tools, *services)}

    async def run(self, version: AgentVersion, inputs: Mapping[str, Any], caller: Caller, outcome: Outcome) -> Outcome:
        """Only the inputs that are among the version's `variables` are read, or traced."""
        return await Walk(version.graph, inputs, caller, self._lines, outcome).run(*self._names[version.pk])

    async def try_out(self, graph: Graph, inputs: Mapping[str, Any], caller: Caller, seconds: float) -> Outcome:
        """A graph that is not published. The services of its tools must be among `services`."""
        return await Walk(graph, inputs, caller, self._lines, Outcome()).run("", "Draft", seconds)

    async def ask(self, service: Service, inputs: Mapping[str, Any]) -> Outcome:
        """All of `inputs` is sent, so leave Expected out."""
        outcome, line = Outcome(), self._lines[str(service.pk)]
        with outcome.span(service.name, Kind.AGENT) as span:
            note(span, "input", dict(inputs))
            try:
                text, outcome.latency_ms = await line.post({"inputs": dict(inputs)}, span)
                take_answer(text, outcome)
            except (CallError, RequestError) as error:
                outcome.error = line.explain(error) if isinstance(error, RequestError) else str(error)
                span.failed, span.error = True, outcome.error
            else:
                note(span, "output", outcome.output)
                note_spend(span, None, None, outcome.cost)
                if outcome.tokens is not None:
                    span.attributes["llm.token_count.total"] = outcome.tokens
        return outcome
