"""What an eval is given, and what it gives back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any


@dataclass(slots=True)
class Subject:
    """One answer, with all that is known about it. What is not known is None."""

    output: str
    input: Any = None  # the chat messages that were sent, or for an ingested output the row's inputs by name
    expected: Any = None
    fields: Mapping[str, Any] = field(default_factory=dict)  # the row's columns, then the output's metadata
    tool_calls: list[dict[str, Any]] | None = None
    scores: Mapping[str, float] = field(default_factory=dict)  # those that the user's own code reported
    cost: float | None = None
    latency_ms: float | None = None


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"
    SKIPPED = "skipped"


@dataclass(slots=True)
class Result:
    """Only a pass or a fail has a score, from 0 to 1."""

    verdict: Verdict
    score: float | None = None
    reason: str = ""
    extracted: str | None = None  # the part of the answer that was checked, if not all of it
    raw: str | None = None  # a judge's whole reply
    cost: float | None = 0.0  # what scoring cost; None if a judge's price is unknown
