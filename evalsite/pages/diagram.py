"""Lays a directed graph out from top to bottom, for `<c-diagram>`. Any graph will do, even one with cycles."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from statistics import fmean

GAP, LAYER, MARGIN = 20, 104, 16
CARD, PILL = (188, 52), (96, 28)


@dataclass
class Box:
    id: str
    title: str = ""
    caption: str = ""
    symbol: str = ""
    classes: str = ""
    wish: str = ""  # makes it a button of a live form
    address: str = ""  # or a link
    current: bool = False
    size: tuple[int, int] = CARD
    centre: int = 0
    y: int = 0

    @property
    def x(self) -> int:
        return self.centre - self.size[0] // 2


@dataclass
class Arrow:
    source: str
    target: str
    label: str = ""
    classes: str = ""
    bends: list[Box] = field(default_factory=list)  # its places in the layers that it only passes
    path: str = ""
    x: int = 0  # of the label
    y: int = 0


@dataclass
class Diagram:
    boxes: Sequence[Box]
    arrows: Sequence[Arrow]
    width: int
    height: int


def lay_out(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> Diagram:
    """The first box goes on top. The arrows of a box fan out from left to right in their order."""
    by_id = {box.id: box for box in boxes}
    depths = _depths(boxes, arrows)
    layers: defaultdict[int, list[Box]] = defaultdict(list)
    above: defaultdict[int, list[tuple[Box, int]]] = defaultdict(list)  # by the identity of a box or bend
    for box in boxes:
        layers[depths[box.id]].append(box)
    for turn, arrow in enumerate(arrows):
        top, bottom = depths[arrow.source], depths[arrow.target]
        for depth in range(top + 1, bottom):
            arrow.bends.append(Box("", size=(GAP * 2, CARD[1])))
            layers[depth].append(arrow.bends[-1])
        if top < bottom:
            for upper, lower in pairwise([by_id[arrow.source], *arrow.bends, by_id[arrow.target]]):
                above[id(lower)].append((upper, turn))
    for depth in sorted(layers):
        _place(layers[depth], above, MARGIN + depth * LAYER)
    placed = [box for layer in layers.values() for box in layer]
    shift = MARGIN - min(box.x for box in placed)
    for box in placed:
        box.centre += shift
    width = max(box.x + box.size[0] for box in placed) + MARGIN
    for arrow in arrows:
        _trace(arrow, by_id[arrow.source], by_id[arrow.target], [one for one in arrows if one.source == arrow.source])
    loops = any(depths[arrow.source] >= depths[arrow.target] for arrow in arrows)
    return Diagram(boxes, arrows, width + 80 * loops, max(box.y + box.size[1] for box in placed) + MARGIN)


def _depths(boxes: Sequence[Box], arrows: Sequence[Arrow]) -> dict[str, int]:
    """The longest way down to each box, not counting arrows that lead back."""
    onward: dict[str, list[str]] = {box.id: [] for box in boxes}
    for arrow in arrows:
        onward[arrow.source].append(arrow.target)
    seen, finished = set(), []

    def visit(one: str) -> None:
        if one not in seen:
            seen.add(one)
            for target in onward[one]:
                visit(target)
            finished.append(one)

    for box in boxes:
        visit(box.id)
    order = {one: place for place, one in enumerate(reversed(finished))}
    depths = dict.fromkeys(order, 0)
    for one in order:
        for target in onward[one]:
            if order[target] > order[one]:
                depths[target] = max(depths[target], depths[one] + 1)
    return depths


def _place(layer: list[Box], above: dict[int, list[tuple[Box, int]]], y: int) -> None:
    """Each as near as it can be to the middle of what leads to it. Neighbours that collide move as one block."""

    def wanted(box: Box) -> tuple[float, float]:
        parents = above[id(box)]
        return (fmean(one.centre for one, _ in parents), fmean(turn for _, turn in parents)) if parents else (0, 0)

    def left_of(block: list[tuple[Box, float]]) -> float:
        """Pills give way, so that a chain of steps runs straight down."""
        return fmean([left for box, left in block if box.size != PILL] or [left for _, left in block])

    blocks: list[list[tuple[Box, float]]] = []  # each member, with where it wants the layer's left edge to be
    offsets, edge = [], 0
    layer.sort(key=wanted)
    for box in layer:
        offsets.append(edge + box.size[0] // 2)
        edge += box.size[0] + GAP
        blocks.append([(box, wanted(box)[0] - offsets[-1])])
        while len(blocks) > 1 and left_of(blocks[-2]) > left_of(blocks[-1]):
            blocks[-2:] = [blocks[-2] + blocks[-1]]
    lefts = [round(left_of(block)) for block in blocks for _ in block]
    for box, left, offset in zip(layer, lefts, offsets, strict=True):
        box.centre, box.y = left + offset, y


def _trace(arrow: Arrow, source: Box, target: Box, siblings: list[Arrow]) -> None:
    if target.y <= source.y:  # back up, round the right side
        (x, y), (to_x, to_y) = ((box.x + box.size[0], box.y + box.size[1] // 2) for box in (source, target))
        far = max(x, to_x) + 70
        arrow.path = f"M{x} {y + 8}C{far} {y + 8} {far} {to_y - 8} {to_x + 2} {to_y - 8}"
        arrow.x, arrow.y = (x + to_x + 6 * far) // 8, (y + to_y) // 2
        return
    x, y = source.x + source.size[0] * (siblings.index(arrow) + 1) // (len(siblings) + 1), source.y + source.size[1]
    arrow.path, first = f"M{x} {y}", [*arrow.bends, target][0]
    arrow.x, arrow.y = (x + first.centre) // 2, (y + first.y) // 2
    for box in [*arrow.bends, target]:
        middle = (y + box.y) // 2
        arrow.path += f"C{x} {middle} {box.centre} {middle} {box.centre} {box.y - 2}"
        x, y = box.centre, box.y + box.size[1]
        arrow.path += f"V{y}" * (box is not target)
