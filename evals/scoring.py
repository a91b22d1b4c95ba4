"""A scorer as a request spells it, resolved into all that is needed to run it."""

from dataclasses import dataclass
from typing import Any

from evals.models import EvalVersion


@dataclass(frozen=True)
class Scoring:
    name: str
    version: EvalVersion | None  # None for a check that was never saved by name
    graph: dict[str, Any]
    mapping: dict[str, str]
    threshold: float
    required: bool
    fingerprint: str  # of all that decides a result: graph, mapping and threshold
    judge: str  # the model that judges, if one does
    reads: list[str]  # the names of the row's columns that it reads
    reads_expected: bool
