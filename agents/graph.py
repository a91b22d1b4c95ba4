"""What an agent is: `{"steps": […], "tools": […]}`.

A step reads another by writing its name as a variable, and those are the graph's only edges. Any other variable is an
input. The one step that no other reads gives the answer.
"""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter
from typing import Any

from django.core.exceptions import ValidationError
from pydantic import Field

from agents.tools import Name, Tool
from evals.checks.base import quote
from evals.graph import Problem
from history.fingerprint import fingerprint
from history.validating import StrictShape, within
from prompts import templating
from prompts.content import Content

MAX_STEPS = 20
MAX_TOOLS = 50
MAX_ROUNDS = 25


class Step(StrictShape):
    name: Name
    messages: list[dict[str, Any]]
    provider: str = Field(min_length=1, max_length=120)
    model: str = Field(max_length=200)
    params: dict[str, Any] = {}
    tools: list[str] = Field([], max_length=MAX_TOOLS)
    max_rounds: int = Field(5, ge=1, le=MAX_ROUNDS)  # of tool calls

    def checked(self) -> "Step":
        content = Content.checked(self.messages, self.model, self.params)
        if not content.model:
            raise ValidationError({"model": "This field is required."})
        if "tools" in content.params:
            raise ValidationError({"params": "“tools” is not a parameter: give the step some of the agent's tools."})
        if "tool_choice" in content.params and not self.tools:
            raise ValidationError({"params": "“tool_choice” needs the step to have a tool."})
        spelt = {"messages": content.messages, "model": content.model, "params": content.params}
        return self.model_copy(update=spelt | {"tools": sorted(set(self.tools))})

    @cached_property
    def variables(self) -> list[str]:
        return templating.variables(self.messages)


class Drawing(StrictShape):
    """A graph as a request gives it."""

    steps: list[Any] = Field(min_length=1, max_length=MAX_STEPS)
    tools: list[Any] = Field([], max_length=MAX_TOOLS)


class Graph(StrictShape):
    """Each step comes after those that it reads, so the last gives the answer."""

    steps: list[Step]
    tools: list[Tool]

    @property
    def content(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)

    @property
    def fingerprint(self) -> str:
        return fingerprint(self.content)

    @cached_property
    def inputs(self) -> list[str]:
        return inputs_of({step.name: step.variables for step in self.steps})

    @property
    def provider_ids(self) -> list[str]:
        return list(dict.fromkeys(step.provider for step in self.steps))

    @property
    def service_ids(self) -> list[str]:
        return list(dict.fromkeys(tool.service for tool in self.tools if tool.service))

    def tools_of(self, step: Step) -> dict[str, Tool]:
        return {tool.name: tool for tool in self.tools if tool.name in step.tools}


def read_graph(given: Any) -> Graph:
    """Refuses whatever could not run to one answer."""
    drawing, steps, tools = Drawing.read(given), [], []
    for index, tool in enumerate(drawing.tools):
        with within(f"tools[{index}]"):
            tools.append(Tool.read(tool).checked())
    for index, step in enumerate(drawing.steps):
        with within(f"steps[{index}]"):
            steps.append(Step.read(step).checked())
    for part, named in (("steps", [step.name for step in steps]), ("tools", [tool.name for tool in tools])):
        if twice := [name for name, count in Counter(named).items() if count > 1]:
            raise ValidationError({part: f"Two {part} are named {quote(twice[0])}."})
    variables = {step.name: step.variables for step in steps}
    if found := list(problems(variables, {step.name: step.tools for step in steps}, [tool.name for tool in tools])):
        raise ValidationError({"steps": [problem.message for problem in found]})
    order = _in_order(variables)
    return Graph(steps=sorted(steps, key=lambda step: order.index(step.name)), tools=tools)


def inputs_of(variables: Mapping[str, Sequence[str]]) -> list[str]:
    """`variables` has those of each step, by its name."""
    return list(dict.fromkeys(name for used in variables.values() for name in used if name not in variables))


def problems(
    variables: Mapping[str, Sequence[str]], offered: Mapping[str, Sequence[str]], tools: Sequence[str]
) -> Iterator[Problem]:
    """How steps and tools fail to fit together. It needs no more of them than half-written ones have."""
    try:
        _in_order(variables)
    except CycleError as error:
        ring = error.args[1]
        if len(ring) == 2:
            yield Problem(ring[0], f"{quote(ring[0])} reads itself. If an input has that name, rename the step.")
        else:
            yield Problem(ring[0], f"Cycle: {' → '.join(map(quote, ring))} could never start.")
    unread = [name for name in variables if not any(name in used for used in variables.values())]
    for name in unread[:-1]:
        advice = f"Write {{{{{name}}}}} in a later step, as only one step gives the answer."
        yield Problem(name, f"No step reads {quote(name)}. {advice}")
    for name, wanted in offered.items():
        if unknown := [tool for tool in wanted if tool not in tools]:
            yield Problem(name, f"{quote(name)} is given {quote(*unknown)}, and the agent has no such tool.")
    for tool in tools:
        if not any(tool in wanted for wanted in offered.values()):
            yield Problem("", f"No step is given the tool {quote(tool)}.")


def _in_order(variables: Mapping[str, Sequence[str]]) -> list[str]:
    """The same in whichever order the steps are given."""
    reads = {name: [other for other in used if other in variables] for name, used in sorted(variables.items())}
    return list(TopologicalSorter(reads).static_order())
