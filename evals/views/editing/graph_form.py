"""The steps in the editor. A plain verdict is no step here, only a place that a route can lead to."""

import re
from itertools import count
from typing import Any
from uuid import uuid4

from evals.graph import MAX_STEPS, Graph, Node, Problem, nodes_of, route_problems
from evals.steps import KINDS, OPTION_WORDS, Ending
from evals.views.catalogue import Catalogue
from evals.views.editing.step_form import OptionsForm, StepForm
from evals.views.parts import Data, put
from evals.views.picture import is_plain_ending

END = "end:"
ENDS = [(END + verdict, f"End: {words}") for verdict, words in OPTION_WORDS["verdict"].items()]
USUAL_ROUTES = [f"{END}pass", f"{END}fail"]
KEY = re.compile(r"s\d{1,4}")


def fill(data: Data, graph: Graph) -> None:
    nodes = nodes_of(graph)
    places = {
        node.id: END + step["options"]["verdict"] if is_plain_ending(node) else f"s{index}"
        for index, (node, step) in enumerate(zip(nodes, graph["steps"], strict=True))
    }
    data.setlist("steps", [place for place in places.values() if KEY.fullmatch(place)])
    for node, step in zip(nodes, graph["steps"], strict=True):
        if not is_plain_ending(node):
            targets = [places[node.routes[answer]] for answer in node.step.answers] if node.routes else _usual(node)
            put(data, places[node.id], {"id": node.id, "kind": node.step.kind, "name": node.name} | _routes(targets))
            OptionsForm.fill(data, places[node.id], step)


def start(data: Data, kind: str) -> None:
    data.setlist("steps", ["s0"])
    put(data, "s0", {"id": "check", "kind": kind} | _routes(USUAL_ROUTES))


def rearrange(data: Data, wish: str) -> None:
    """`add:KIND:STEP:PLACE` puts a step on a route, or with no STEP at the start. `remove:STEP` closes the gap."""
    verb, *words = wish.split(":")
    keys = _keys(data)
    if verb == "select" and len(words) == 1:
        data["selected"] = words[0]
    elif verb == "add" and len(words) == 3 and words[0] in KINDS and len(keys) < MAX_STEPS - len(ENDS):
        kind, route = words[0], f"{words[1]}-route{words[2]}"
        key = next(key for number in count() if (key := f"s{number}") not in keys and f"{key}-kind" not in data)
        displaced = data.get(route, "") if words[1] else keys[0]
        # Between a step and its verdict, the new step decides. Before another step, it guards that one.
        onward = displaced if displaced in keys else USUAL_ROUTES[0]
        otherwise = f"{END}skipped" if kind == "filter" else USUAL_ROUTES[1]
        put(data, key, {"id": uuid4().hex[:8], "kind": kind} | _routes([onward, otherwise]))
        data[route], data["selected"], data["tab"] = key, key, "step"
        data.setlist("steps", [*keys, key] if words[1] else [key, *keys])
    elif verb == "remove" and words[:1] and words[0] in keys and len(keys) > 1:
        gone = words[0]
        targets = [str(data[name]) for name in data if name.startswith(f"{gone}-route")]
        heir = next((to for to in targets if to in keys and to != gone), targets[0] if targets else "")
        for name in [name for name in data if "-route" in name and data[name] == gone]:
            data[name] = heir
        first = [heir] if gone == keys[0] and heir in keys else []
        data.setlist("steps", [key for key in dict.fromkeys([*first, *keys]) if key != gone])


class GraphForm:
    def __init__(self, data: Data, catalogue: Catalogue) -> None:
        self.steps = [StepForm(data, key, catalogue) for key in _keys(data)]
        first = self.steps[0]
        self.selected = next((step for step in self.steps if step.key == data.get("selected")), first)
        for step in self.steps:
            others = [(other.key, other.title) for other in self.steps if other is not step]
            step.add_routes([("", "Choose…"), *others, *ENDS])
        self.simple = len(self.steps) == 1 and not route_problems([first.node({})])
        self.simple = self.simple and first.targets == _usual(first.node({}))
        self._ids = {step.key: step.step_id for step in self.steps}
        self._endings = {}
        for place in sorted(
            {to for step in self.steps for to in step.targets if to.startswith(END)} if not self.simple else ()
        ):
            verdict = place.removeprefix(END)
            self._ids[place] = place if verdict in self._ids.values() else verdict
            self._endings[self._ids[place]] = {"verdict": verdict}

    @property
    def nodes(self) -> list[Node]:
        endings = [Node(name, Ending.read(options)) for name, options in self._endings.items()]
        return [step.node(self._routes_of(step)) for step in self.steps] + endings

    @property
    def problems(self) -> list[Problem]:
        own = [Problem(step.step_id, said) for step in self.steps for said in step.problems]
        return own + route_problems(self.nodes)

    def graph(self) -> Graph:
        steps: list[dict[str, Any]] = [
            {"id": step.step_id, "kind": step.kind, "name": step.name, "routes": self._routes_of(step)}
            | step.options.drawn()
            for step in self.steps
        ]
        endings = [{"id": name, "kind": Ending.kind, "options": options} for name, options in self._endings.items()]
        return {"steps": steps + endings}

    def key_of(self, step_id: str) -> str:
        return next((step.key for step in self.steps if step.step_id == step_id), self.selected.key)

    def _routes_of(self, step: StepForm) -> dict[str, str]:
        routes = {} if self.simple else dict(zip(step.answers, step.targets, strict=True))
        return {answer: self._ids[to] for answer, to in routes.items() if to}


def _keys(data: Data) -> list[str]:
    return list(dict.fromkeys(filter(KEY.fullmatch, data.getlist("steps"))))[:MAX_STEPS] or ["s0"]


def _usual(node: Node) -> list[str]:
    """The routes that mean what a lone step means with none."""
    return [END + ("pass" if answer in ("pass", "yes") else "fail") for answer in node.step.answers]


def _routes(targets: list[str]) -> dict[str, str]:
    return {f"route{place}": target for place, target in enumerate(targets)}
