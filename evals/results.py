"""What an eval is given, and what it gives back."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, fields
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
    scores: Mapping[str, float | str] = field(default_factory=dict)  # from the user's own code; text is its error
    cost: float | None = None
    latency_ms: float | None = None
    tools: list[dict[str, Any]] | None = None  # those that the model was offered
    recorded: bool = True  # False for a trace that does not say what was answered, which is not an empty answer


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"
    SKIPPED = "skipped"
    WAITING = "waiting"  # for a person
    UNDECIDED = "undecided"  # it reached a judge, and was told to call none


@dataclass(slots=True)
class Answer:
    """What a step says. Without a `choice`, the step's threshold turns the score into pass or fail."""

    choice: str | None = None
    score: float | None = None
    reason: str = ""
    raw: str | None = None  # a judge's whole reply, or what Python printed


Known = Mapping[str, Answer]  # by `Visit.key`


@dataclass(slots=True)
class Visit:
    """One step on a result's path."""

    step: str  # its id
    answer: str | None = None  # None if the eval stopped here without one
    score: float | None = None
    reason: str = ""
    raw: str | None = None
    extracted: str | None = None
    ms: float = 0.0
    cost: float | None = 0.0
    to: str | None = None  # the id of the step that came next
    key: str = ""  # of a judge, Python or a person: the fingerprint of the step and of what it was given
    reused: bool = False
    by_threshold: bool = False  # the score decided, so under another threshold the answer may differ

    def dump(self) -> dict[str, Any]:
        """As short JSON, which `Visit(**dumped)` reads."""
        return {one.name: value for one in fields(self) if (value := getattr(self, one.name)) != one.default}


@dataclass(slots=True)
class Result:
    """Only a pass or a fail has a score, from 0 to 1."""

    verdict: Verdict
    score: float | None = None
    reason: str = ""
    extracted: str | None = None  # the part of the answer that was checked, if not all of it
    raw: str | None = None  # a judge's whole reply. With several steps, these two are on the path
    cost: float | None = 0.0  # what scoring cost; None if a judge's price is unknown
    path: list[Visit] = field(default_factory=list, compare=False)
    intended: bool = False  # it was skipped by a Verdict step, not for lack of something
    outage: bool = False  # it errored through the provider's fault, so a later try may succeed
    options: tuple[str, ...] = ()  # while waiting: what a person may answer, under the key of the path's last step

    def named_path(self, titles: Mapping[str, str]) -> list[tuple[str, Visit, str]]:
        """Each visit, between the title of its step and that of the next."""
        return [(titles[visit.step], visit, titles.get(visit.to or "", "")) for visit in self.path]


def answers_on(path: Iterable[Visit]) -> dict[str, Answer]:
    """What a later run need not ask again."""
    return {
        visit.key: Answer(None if visit.by_threshold else visit.answer, visit.score, visit.reason, visit.raw)
        for visit in path
        if visit.key and visit.answer is not None
    }
