"""What an eval made of a target before it asked a person."""

from collections.abc import Mapping, Sequence
from itertools import takewhile
from typing import Any

from evals.checks.base import FAIL, PASS
from evals.graph import Node
from evals.steps import Ending, Review


def asks_person(nodes: Mapping[str, Node], path: Sequence[dict[str, Any]]) -> bool:
    return any(isinstance(nodes[visit["step"]].step, Review) for visit in path)


def leaning(nodes: Mapping[str, Node], path: Sequence[dict[str, Any]]) -> bool | None:
    """Whether the step before the person would have passed it. None if it took no side, as with "unsure".

    Of two answers, the one that goes to a person means the opposite of the verdict that the other goes to.
    """
    before = list(takewhile(lambda visit: not isinstance(nodes[visit["step"]].step, Review), path))
    if not before:
        return None
    answer = before[-1].get("answer")
    if answer in (PASS, FAIL):
        return bool(answer == PASS)
    others = [nodes[to].step for said, to in nodes[before[-1]["step"]].routes.items() if said != answer]
    if len(others) == 1 and isinstance(others[0], Ending) and others[0].verdict in (PASS, FAIL):
        return others[0].verdict == FAIL
    return None
