"""An eval's steps as a diagram. A plain verdict is drawn once for each route to it, so that few arrows cross."""

from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

from evals.checks.judge import Judge
from evals.graph import Node
from evals.results import Visit
from evals.steps import Ending
from evalsite.pages.diagram import PILL, Arrow, Box, Diagram, lay_out

SYMBOLS = {"filter": "funnel", "python": "code", "human": "user-round", "verdict": "flag"}
ENDINGS = {
    "Pass": ("check", "good"),
    "Fail": ("x", "bad"),
    "Skipped": ("minus", ""),
    "Dead end": ("triangle-alert", "warn"),
}


def is_plain_ending(node: Node) -> bool:
    return isinstance(node.step, Ending) and node.step.score is None and not node.step.reason


def picture_of(
    nodes: Sequence[Node],
    link: Callable[[Node], Mapping[str, Any]],
    *,
    troubled: Collection[str] = (),
    path: Sequence[Visit] = (),
) -> Diagram:
    """`link` gives what a step's box does when it is chosen."""
    by_id, taken = {node.id: node for node in nodes}, {visit.step: visit.answer for visit in path}
    boxes, arrows = [], []
    for node in nodes:
        if is_plain_ending(node) and node is not nodes[0]:
            continue
        symbol = "scale" if isinstance(node.step, Judge) else SYMBOLS.get(node.step.kind, "list-checks")
        caption = node.step.label if node.title != node.step.label else getattr(node.step, "model", "")
        classes = "taken" * (node.id in taken)
        if node.id in troubled:
            symbol, caption, classes = "triangle-alert", "Needs attention", "warn"
        boxes.append(Box(node.id, node.title, caption, symbol, classes, **link(node)))
        for answer in node.step.answers if node.routes or len(nodes) > 1 else ():
            target, classes = by_id.get(node.routes.get(answer, "")), "taken" * (taken.get(node.id) == answer)
            if target is None or is_plain_ending(target):
                symbol, tone = ENDINGS[title := target.step.title if target else "Dead end"]
                boxes.append(Box(f"{node.id} {answer}", title, "", symbol, f"pill {tone} {classes}", size=PILL))
                arrows.append(Arrow(node.id, boxes[-1].id, answer, classes))
            else:
                arrows.append(Arrow(node.id, target.id, answer, classes))
    return lay_out(boxes, arrows)
