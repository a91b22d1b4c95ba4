"""A graph as people read it. Each step and tool is worded as a prompt is, alone or set against another version's."""

from typing import NamedTuple

from accounts.models import Project
from agents.graph import Graph
from agents.models import Service
from prompts import wording
from prompts.models import PromptVersion
from providers.models import Provider

NOTHING = PromptVersion(messages=[])


class Part(NamedTuple):
    kind: str  # step or tool
    name: str


def names_in(project: Project) -> dict[str, str]:
    """Of its providers and services, by id."""
    found = (model.objects.filter(project=project).values_list("pk", "name") for model in (Provider, Service))
    return {str(pk): name for pairs in found for pk, name in pairs}


def parts_of(graph: Graph, names: dict[str, str]) -> dict[Part, PromptVersion]:
    parts = {}
    for step in graph.steps:
        loop = {"tools": ", ".join(step.tools), "most rounds of tool calls": step.max_rounds} if step.tools else {}
        settings = {"provider": names.get(step.provider, "Deleted")} | step.params | loop
        parts[Part("step", step.name)] = PromptVersion(messages=step.messages, model=step.model, params=settings)
    for tool in graph.tools:
        fields = tool.model_dump(exclude={"name", "kind"}) | {"service": tool.service and names.get(tool.service)}
        fields["arguments"] = fields.pop("parameters")  # as the editor calls them
        parts[Part("tool", tool.name)] = PromptVersion(messages=[], params={k: v for k, v in fields.items() if v})
    return parts


def changes_between(before: Graph, after: Graph, names: dict[str, str]) -> dict[Part, list[wording.Change]]:
    """Only the steps and tools that differ."""
    old, new = parts_of(before, names), parts_of(after, names)
    found = {part: wording.changes(old.get(part, NOTHING), new.get(part, NOTHING)) for part in new | old}
    return {part: changes for part, changes in found.items() if any(one.state != "same" for one in changes)}
