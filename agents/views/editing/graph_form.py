"""The steps and tools in the editor. Each has a key, which is the prefix of its fields."""

import re
from collections.abc import Collection
from itertools import count
from typing import Any

from agents import graph
from agents.graph import MAX_STEPS, MAX_TOOLS, Graph
from agents.models import Service
from agents.tools import NAME
from agents.views.editing.part_forms import KINDS, StepForm, ToolForm
from agents.views.picture import picture_of, step_box
from evals.views.catalogue import Catalogue
from evals.views.parts import Data, put
from evalsite.pages.diagram import Diagram
from prompts import templating

MOST = {"steps": MAX_STEPS, "tools": MAX_TOOLS}
EXAMPLE = 'def {name}(query):\n    return {{"found": query.upper()}}'


def fill(data: Data, source: Graph) -> None:
    tool_keys = {tool.name: f"t{index}" for index, tool in enumerate(source.tools)}
    data.setlist("tools", list(tool_keys.values()))
    data.setlist("steps", [f"s{index}" for index in range(len(source.steps))])
    for tool in source.tools:
        ToolForm.fill(data, tool_keys[tool.name], tool)
    for key, step in zip(data.getlist("steps"), source.steps, strict=True):
        StepForm.fill(data, key, step, tool_keys)


def start(data: Data, model: dict[str, Any]) -> None:
    data.setlist("steps", ["s0"])
    put(data, "s0", {"name": "step1", "role": ["system", "user"], "content": ["", "{{question}}"]} | model)


def rearrange(data: Data, wish: str) -> None:
    """`add:before`, `add:after` and `add:KIND` (of tool) are for the selected step."""
    verb, _, what = wish.partition(":")
    steps, tools = _keys(data, "steps"), _keys(data, "tools")
    selected = data["selected"] if data.get("selected") in steps else steps[0]
    _follow_name(data, steps, str(selected))
    if verb == "tab":
        data["tab"] = what
    elif verb == "select":
        _select(data, what)
    elif verb == "add" and what in ("before", "after") and len(steps) < MAX_STEPS:
        _add_step(data, steps, str(selected), after=what == "after")
    elif verb == "add" and what in KINDS and len(tools) < MAX_TOOLS:
        key, name = _fresh(data, "t", "tool", tools)
        put(data, key, {"name": name, "kind": what, "code": EXAMPLE.format(name=name)})
        data.setlist("tools", [*tools, key])
        data.appendlist(f"{selected}-tools", key)
        _select(data, key)
    elif verb == "remove" and [what] != steps:
        for part, keys in (("steps", steps), ("tools", tools)):
            data.setlist(part, [key for key in keys if key != what])
        for step in steps:
            data.setlist(f"{step}-tools", [key for key in data.getlist(f"{step}-tools") if key != what])


class GraphForm:
    def __init__(self, data: Data, catalogue: Catalogue) -> None:
        services = [(str(one.pk), one.name) for one in Service.objects.filter(project=catalogue.project)]
        self.tools = [ToolForm(data, key, services) for key in _keys(data, "tools")]
        self.steps = [StepForm(data, key, catalogue, self.tools) for key in _keys(data, "steps")]
        self.step = next((step for step in self.steps if step.key == data.get("selected")), self.steps[0])
        self.read_as = data.get("read_as", "")
        if not self.read_as.startswith(f"{self.step.key}:"):
            self.read_as = f"{self.step.key}:{self.step.title}"
        self.tool = next((tool for tool in self.tools if tool.key == data.get("tool")), next(iter(self.tools), None))
        variables = {step.title: step.variables for step in self.steps}
        self.inputs = graph.inputs_of(variables)
        pieces = [*self.tools, *self.steps]
        self.problems = [(one.key, said) for one in pieces for said in one.problems]
        offered = {step.title: [tool.title for tool in step.tools] for step in self.steps}
        keys = {step.title: step.key for step in self.steps}
        for name, message in graph.problems(variables, offered, [tool.title for tool in self.tools]):
            self.problems.append((keys.get(name, self.step.key), message))

    def drawn(self) -> dict[str, Any]:
        return {"steps": [step.drawn() for step in self.steps], "tools": [tool.drawn() for tool in self.tools]}

    def picture(self) -> Diagram:
        boxes = [step_box(step.key, step.title, step.typed("model"), len(step.tools)) for step in self.steps]
        for box in boxes:
            box.wish, box.current = f"select:{box.id}", box.id == self.step.key
            if box.id in dict(self.problems):
                box.symbol, box.caption, box.classes = "triangle-alert", "Needs attention", "warn"
        return picture_of(boxes, {step.key: step.variables for step in self.steps})


def _follow_name(data: Data, steps: list[str], key: str) -> None:
    """Others go on reading the selected step when it is renamed. `read_as` is its key, and the name that they use.

    A name that is already a step's or an input's is passed over: it may be half typed, and the two would merge.
    """
    name, (of, _, old) = data.get(f"{key}-name", "").strip(), data.get("read_as", "").partition(":")
    others = [step for step in steps if step != key]
    taken = {data.get(f"{step}-name", "").strip() for step in others}
    texts = [text for step in steps for text in data.getlist(f"{step}-content")]
    free = NAME.fullmatch(name) and name not in {*taken, *templating.names_in("\n".join(texts))}
    if of == key and free:
        for field in (f"{step}-content" for step in others if old not in taken):
            data.setlist(field, [templating.renamed(text, old, name) for text in data.getlist(field)])
        data["read_as"] = f"{key}:{name}"


def _select(data: Data, key: str) -> None:
    if key.startswith("t"):
        data["tool"], data["tab"] = key, "tools"
    else:
        data["selected"], data["tab"] = key, "step"


def _add_step(data: Data, steps: list[str], beside: str, *, after: bool) -> None:
    key, name = _fresh(data, "s", "step", steps)
    put(data, key, {"name": name} | {field: data.get(f"{beside}-{field}") for field in ("provider", "model")})
    read = "{{" + f"{data.get(f'{beside}-name', '')}" + "}}" if after else ""
    put(data, key, {"role": ["system", "user"], "content": ["", read]})
    if not after and (texts := data.getlist(f"{beside}-content")):
        data.setlist(f"{beside}-content", [*texts[:-1], f"{texts[-1]}\n\n{{{{{name}}}}}".lstrip("\n")])
    place = steps.index(beside) + after
    data.setlist("steps", [*steps[:place], key, *steps[place:]])
    _select(data, key)


def _fresh(data: Data, letter: str, word: str, keys: Collection[str]) -> tuple[str, str]:
    """A key and a name that no other has."""
    names = [data.get(f"{key}-name") for key in keys]
    key = next(key for number in count() if (key := f"{letter}{number}") not in keys)
    return key, next(name for number in count(len(keys) + 1) if (name := f"{word}{number}") not in names)


def _keys(data: Data, part: str) -> list[str]:
    keys = [key for key in dict.fromkeys(data.getlist(part)) if re.fullmatch(rf"{part[0]}\d{{1,4}}", key)]
    return keys[: MOST[part]] or ["s0"] * (part == "steps")
