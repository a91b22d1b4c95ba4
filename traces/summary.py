"""A run's tree and its summary. Both depend only on which spans there are, never on the order of their arrival."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from traces.spans import Kind, Outline

CALLS = {Kind.LLM.value, Kind.EMBEDDING.value}
SPEAKING = {Kind.LLM.value, Kind.AGENT.value, Kind.CHAIN.value, Kind.OTHER.value}


class Node(NamedTuple):
    span: Outline
    depth: int


class Spent(NamedTuple):
    input_tokens: int | None
    output_tokens: int | None
    tokens: int | None
    cost: float | None
    unmetered: int
    unpriced: int


def tree(spans: Iterable[Outline]) -> list[Node]:
    """Depth first, and by time among siblings. A span whose parent is missing hangs under the root, if there is one."""
    ordered = sorted(spans, key=lambda span: (span.started_at, span.span_id))
    known = {span.span_id for span in ordered}
    root = next((span.span_id for span in ordered if not span.parent_id), "")
    children: dict[str, list[Outline]] = defaultdict(list)
    for span, parent_id in _parents(ordered):
        children[parent_id if not parent_id or parent_id in known else root].append(span)
    nodes: dict[str, Node] = {}
    for top in [*children[""], *ordered]:  # the second part reaches spans that are their own ancestors
        stack = [Node(top, 0)]
        while stack:
            node = stack.pop()
            if node.span.span_id not in nodes:
                nodes[node.span.span_id] = node
                stack += [Node(child, node.depth + 1) for child in reversed(children.get(node.span.span_id, ()))]
    return list(nodes.values())


def _parents(ordered: list[Outline]) -> Iterator[tuple[Outline, str]]:
    """An SDK and its instrumentor may both report a call, side by side. The later goes inside, so it counts once."""
    calls: dict[object, Outline] = {}
    for span in ordered:
        call = span.parent_id, span.response_id, span.output_tokens  # some servers' ids are not unique
        if span.response_id and call in calls and span.started_at < calls[call].ended_at:
            yield span, calls[call].span_id
        else:
            calls[call] = span
            yield span, span.parent_id


def summarise(spans: Iterable[Outline]) -> dict[str, Any]:
    """The fields of a run, and its `session`."""
    nodes = tree(spans)
    outermost = [node.span for node in sorted(nodes, key=lambda node: node.depth)]
    root = outermost[0]
    started_at, ended_at = min(span.started_at for span in outermost), max(span.ended_at for span in outermost)
    # Where the root is silent, as a web request's is, the first question and the last answer stand in.
    asking = min(
        (span for span in outermost if span.input_preview),
        key=lambda span: (bool(span.parent_id), span.kind not in SPEAKING, span.started_at),
        default=None,
    )
    answering = max(
        (span for span in outermost if span.output_preview),
        key=lambda span: (not span.parent_id, span.kind in SPEAKING, span.ended_at),
        default=None,
    )
    return _spent(nodes)._asdict() | {
        "name": root.name,
        "rooted": not root.parent_id,
        "agent": next((span.agent for span in outermost if span.agent), root.service),
        "user": next((span.user for span in outermost if span.user), ""),
        "session": next((span.session for span in outermost if span.session), ""),
        "started_at": started_at,
        "ended_at": ended_at,
        "duration_ms": (ended_at - started_at).total_seconds() * 1000,
        "span_count": len(nodes),
        "errors": sum(span.errors for span in outermost),
        "input_span_id": asking and asking.id,
        "input_preview": asking.input_preview if asking else "",
        "output_span_id": answering and answering.id,
        "output_preview": answering.output_preview if answering else "",
    }


def _spent(nodes: list[Node]) -> Spent:
    by_depth: dict[int, list[Spent]] = defaultdict(list)
    for span, depth in reversed(nodes):  # a span comes just after all that is below it
        if spent := _with_own(span, by_depth.pop(depth + 1, [])):
            by_depth[depth].append(spent)
    return _sum(by_depth[0])


def _with_own(span: Outline, children: list[Spent]) -> Spent | None:
    """A parent's figures are taken to include its children's, so the larger of the two counts and never their sum."""
    own = span.input_tokens, span.output_tokens, span.tokens, span.cost
    silent = span.tokens is None and span.cost is None
    if not children:
        return (
            None if silent and span.kind not in CALLS else Spent(*own, int(span.tokens is None), int(span.cost is None))
        )
    below = _sum(children)
    if silent:
        return below
    read, written, tokens, cost = map(_larger, own, below[:4])
    adds_tokens = (span.tokens or 0) > (below.tokens or 0)
    if span.tokens is not None and not adds_tokens and not below.unpriced:
        cost = below.cost  # each call at its own model's price
    unpriced = 0 if span.cost is not None else below.unpriced or int(adds_tokens)
    return Spent(read, written, tokens, cost, below.unmetered if span.tokens is None else 0, unpriced)


def _larger(one: Any, other: Any) -> Any:
    return other if one is None else one if other is None else max(one, other)


def _sum(parts: list[Spent]) -> Spent:
    if len(parts) == 1:
        return parts[0]
    totals: list[Any] = [None, None, None, None, 0, 0]
    for part in parts:
        for index, figure in enumerate(part):
            if figure is not None:
                totals[index] = figure + (totals[index] or 0)
    return Spent(*totals)
