"""How an eval is stored: `{"steps": [{"id", "kind", "options"}]}`. It starts at the first step.

A step with no way on ends the eval with its own result, so a single check is a whole graph.
"""

from typing import Any

from django.core.exceptions import ValidationError
from pydantic import Field, field_validator

from evals.checks import CHECKS, Check
from evals.checks.base import clip
from evals.checks.judge import Judge
from evals.options import Options
from history.fingerprint import fingerprint

Graph = dict[str, Any]


class Step(Options):
    id: str = Field("check", min_length=1, max_length=60)
    kind: str
    options: dict[str, Any] = {}
    name: str | None = Field(None, max_length=120)
    position: list[float] | None = Field(None, min_length=2, max_length=2)


class Drawing(Options):
    """A graph as a request gives it."""

    steps: list[Step]

    @field_validator("steps")
    @classmethod
    def _one(cls, steps: list[Step]) -> list[Step]:
        if len(steps) != 1:
            raise ValueError("An eval has exactly one step.")
        return steps


def read_check(kind: Any, options: dict[str, Any]) -> Check:
    if not isinstance(kind, str) or kind not in CHECKS:
        raise ValidationError({"check": f"There is no check “{clip(str(kind))}”. Choose from {', '.join(CHECKS)}."})
    return CHECKS[kind].read(options)


def graph_of(check: Check) -> Graph:
    """Every option is written out, so a stored graph does not change when a default does."""
    return {"steps": [{"id": "check", "kind": check.kind, "options": check.model_dump(exclude_none=True)}]}


def check_of(graph: Graph) -> Check:
    [step] = graph["steps"]
    return read_check(step["kind"], step["options"])


def providers_of(graph: Graph) -> list[str]:
    """The ids of the providers that it calls."""
    return list(dict.fromkeys(step["options"]["provider"] for step in graph["steps"] if step["kind"] == Judge.kind))


def fingerprint_of(graph: Graph, mapping: dict[str, str], threshold: float) -> str:
    """Of all that decides a result. Ids, names, layout and the order in which options were typed are no part of it."""
    steps = [[step["kind"], _sorted(step["options"])] for step in graph["steps"]]
    return fingerprint([steps, sorted(mapping.items()), float(threshold)])


def _sorted(options: dict[str, Any]) -> list[tuple[str, Any]]:
    """One level down too, for a judge's parameters. Deeper, as in a response format, order reaches the model."""
    return sorted((name, sorted(item.items()) if isinstance(item, dict) else item) for name, item in options.items())
