"""An agent as a diagram: its inputs on top, and its answer at the bottom."""

from collections.abc import Mapping, Sequence

from evalsite.pages.diagram import PILL, Arrow, Box, Diagram, lay_out

INPUT = (132, PILL[1])


def step_box(key: str, name: str, model: str, tools: int) -> Box:
    caption = " · ".join(filter(None, [model, f"{tools} tool{'s' * (tools > 1)}" if tools else ""]))
    return Box(key, name, caption, "wrench" if tools else "sparkles")


def picture_of(steps: Sequence[Box], variables: Mapping[str, Sequence[str]]) -> Diagram:
    """A step's box has its name for a title. `variables` has those of each step, by the id of its box."""
    sources, inputs, arrows = {box.title: box for box in steps}, list[Box](), []
    for box in steps:
        for name in variables[box.id]:
            if name not in sources:
                inputs.append(Box(f"input{len(inputs)}", name, "", "table-2", "pill", size=INPUT))
                sources[name] = inputs[-1]
            arrows.append(Arrow(sources[name].id, box.id))
    unread = [box for box in steps if not any(arrow.source == box.id for arrow in arrows)]
    answer = [Box("answer", "Answer", "", "flag", "pill good", size=PILL)] if unread else []
    return lay_out([*inputs, *steps, *answer], arrows + [Arrow(box.id, "answer") for box in unread[-1:]])
