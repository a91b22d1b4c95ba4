"""How an eval is stored: `{"steps": [{"id", "kind", "options", "routes"}]}`.

It starts at the first step. `routes` sends each of a step's answers to another step, and every way ends in a Verdict.
A lone step needs neither, so a single check is a whole graph.
"""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from typing import Annotated, Any, NamedTuple

from django.core.exceptions import ValidationError
from pydantic import Field

from evals.checks import CHECKS
from evals.checks.base import PASS_FAIL, YES_NO, Step, clip, quote
from evals.mapping import complete, default_source
from evals.steps import KINDS
from history.fingerprint import fingerprint
from history.validating import Described, StrictShape, within

Graph = dict[str, Any]
MAX_STEPS = 50
MAX_ROUTES = 12
Short = Annotated[str, Field(min_length=1, max_length=60)]


@dataclass(frozen=True)
class Node:
    """A step in its place."""

    id: str
    step: Step
    routes: dict[str, str] = field(default_factory=dict)
    name: str | None = None
    threshold: float | None = None  # None leaves it to the scorer, as `mapping` does the inputs that it omits
    mapping: dict[str, str] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return self.name or self.step.title

    def sources(self, mapping: Mapping[str, str]) -> dict[str, str]:
        return {name: self.mapping.get(name) or mapping.get(name) or default_source(name) for name in self.step.inputs}

    @property
    def fingerprint(self) -> str:
        """Of what the step does, wherever it stands. A hash of code is no part: one that is not known matches any."""
        return fingerprint([self.step.kind, _sorted(self.step.model_dump(exclude={"code_hash"}, exclude_none=True))])


class Problem(NamedTuple):
    step: str  # its id
    message: str


class DrawnStep(StrictShape):
    id: Short = "check"
    kind: str
    options: dict[str, Any] = {}
    routes: dict[Short, Short] = Field({}, max_length=MAX_ROUTES)
    name: str | None = Field(None, max_length=120)
    threshold: float | None = Field(None, ge=0, le=1)
    mapping: dict[str, str] = {}

    def node(self) -> Node:
        if self.kind not in KINDS:
            raise ValidationError({"kind": f"There is no step {quote(self.kind)}. Choose from {', '.join(KINDS)}."})
        step = KINDS[self.kind].read(self.options)
        complete(self.mapping, step.inputs, None)
        threshold = step.usual_threshold if self.threshold is None else self.threshold
        return Node(self.id, step, self.routes, self.name, threshold if step.graded else None, self.mapping)


class Drawing(StrictShape):
    """A graph as a request gives it."""

    steps: list[Annotated[Any, Described(DrawnStep)]] = Field(min_length=1, max_length=MAX_STEPS)
    required: bool = True


def read_check(kind: Any, options: dict[str, Any]) -> Step:
    if not isinstance(kind, str) or kind not in CHECKS:
        raise ValidationError({"check": f"There is no check “{clip(str(kind))}”. Choose from {', '.join(CHECKS)}."})
    return CHECKS[kind].read(options)


def read_graph(given: Any) -> tuple[list[Node], bool]:
    """Its steps, and whether a cell needs it in order to pass. Refuses whatever could not run to a verdict."""
    drawing, nodes = Drawing.read(given), []
    for index, step in enumerate(drawing.steps):
        with within(f"steps[{index}]"):
            nodes.append(DrawnStep.read(step).node())
    if problems := route_problems(nodes):
        raise ValidationError({"steps": [problem.message for problem in problems]})
    return nodes, drawing.required


def graph_of(*nodes: Node) -> Graph:
    """Every option is written out, so a stored graph does not change when a default does."""
    return {
        "steps": [
            {"id": node.id, "kind": node.step.kind, "options": node.step.model_dump(exclude_none=True)}
            | {key: value for key, value in vars(node).items() if key != "step" and value not in (None, {})}
            for node in nodes
        ]
    }


def nodes_of(graph: Graph) -> list[Node]:
    """Of a stored graph."""
    return [
        Node(
            step=KINDS[step["kind"]].read(step["options"]),
            **{key: value for key, value in step.items() if key not in ("kind", "options")},
        )
        for step in graph["steps"]
    ]


def route_problems(nodes: Sequence[Node]) -> list[Problem]:
    if twice := [one for one, count in Counter(node.id for node in nodes).items() if count > 1]:
        return [Problem(one, f"Two steps have the id {quote(one)}.") for one in twice]
    first, by_id = nodes[0], {node.id: node for node in nodes}
    if len(nodes) == 1 and not first.routes and set(first.step.answers) in ({*PASS_FAIL}, {*YES_NO}):
        return []
    problems = [Problem(node.id, message) for node in nodes for message in _loose_ends(node, by_id)]
    if not first.step.answers:
        problems.append(Problem(first.id, "An eval cannot start with its verdict. Add a step before it."))
    try:
        _last_first(nodes)
    except CycleError as error:
        ring = " → ".join(quote(by_id[one].title) for one in reversed(error.args[1]))
        problems.append(Problem(error.args[1][0], f"Cycle: {ring} would never end."))
    reached = reached_from(first.id, by_id)
    lost = [node for node in nodes if node.id not in reached]
    return problems + [Problem(node.id, f"Unreachable: no route leads to {quote(node.title)}.") for node in lost]


def reached_from(start: str, by_id: Mapping[str, Node]) -> set[str]:
    reached, ahead = set(), [start]
    while ahead:
        if (one := ahead.pop()) in by_id and one not in reached:
            reached.add(one)
            ahead += by_id[one].routes.values()
    return reached


def fingerprint_of(
    nodes: Sequence[Node], mapping: Mapping[str, str], threshold: float, identify: Callable[[str], str] = str
) -> str:
    """Of all that decides a result. Each step stands for all that follows it, so ids, names and order are no part.

    `identify` gives what stands for a source, where its name could change.
    """
    by_id, prints = {node.id: node for node in nodes}, dict[str, str]()
    for node in map(by_id.__getitem__, _last_first(nodes)):
        onward = sorted((answer, prints[to]) for answer, to in node.routes.items())
        passes_at = float(threshold if node.threshold is None else node.threshold)
        sources = sorted((name, identify(source)) for name, source in node.sources(mapping).items())
        prints[node.id] = fingerprint([node.fingerprint, sources, passes_at, onward])
    return prints[nodes[0].id]


def _loose_ends(node: Node, by_id: Mapping[str, Node]) -> Iterator[str]:
    title, answers = quote(node.title), node.step.answers
    if unrouted := [answer for answer in answers if answer not in node.routes]:
        yield f"Dead end: {title} leads nowhere when it answers {quote(*unrouted)}."
    for answer, to in node.routes.items():
        if answer not in answers:
            yield f"{title} has a route for {quote(answer)}, which it never answers."
        elif to not in by_id:
            yield f"Dead end: {title} leads to {quote(to)}, and no step has that id."


def _last_first(nodes: Sequence[Node]) -> list[str]:
    return list(TopologicalSorter({node.id: node.routes.values() for node in nodes}).static_order())


def _sorted(options: dict[str, Any]) -> list[tuple[str, Any]]:
    """One level down too, for a judge's parameters. Deeper, as in a response format, order reaches the model."""
    return sorted((name, sorted(item.items()) if isinstance(item, dict) else item) for name, item in options.items())
