"""Getting one step's answer: reading its inputs, then asking a check, the sandbox or a judge."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from evals.checks.base import (
    FAIL,
    PASS,
    TEXT,
    Ask,
    Check,
    LocalCheck,
    MissingError,
    ModelCheck,
    Values,
    alternatives,
    clip,
    is_blank,
)
from evals.checks.python import FUNCTION, Python
from evals.extraction import Extraction
from evals.graph import Node
from evals.mapping import FACTS, describe, getter
from evals.results import Answer, Known, Subject, Verdict, Visit
from evals.steps import Filter, Review
from history.fields import as_text
from history.fingerprint import fingerprint
from history.storable import storable
from jobs import sandbox
from media.references import NOUNS, parse

LONG = 20_000  # characters, above which a check leaves the event loop
KEPT_LENGTH = 500  # of the extracted answer
PRINTED_LENGTH = 2000
ROUNDING = 1e-9  # 2.1 out of 3 is a hair under 0.7 in floats


class UnansweredError(Exception):
    """The step needs a person, or a judge that may not be called."""

    def __init__(self, verdict: Verdict, reason: str) -> None:
        super().__init__(reason)
        self.verdict = verdict


class Performer:
    """A step, with all that can be worked out before the first subject."""

    def __init__(self, node: Node, mapping: Mapping[str, str], threshold: float) -> None:
        self.node, step = node, node.step
        self._step, self._facts, self._fingerprint = step, step.facts, node.fingerprint
        self._threshold = threshold if node.threshold is None else node.threshold
        self._inputs = [
            (name, source, getter(source), name in step.optional_inputs)
            for name, source in node.sources(mapping).items()
        ]
        self._extract = step.extract if isinstance(step, Check) else None
        self._extract_expected = step.extract_expected if isinstance(step, Check) else None
        self._checks, self._filters = isinstance(step, LocalCheck), isinstance(step, Filter)

    async def perform(self, visit: Visit, subject: Subject, path: list[Visit], ask: Ask | None, known: Known) -> None:
        """Fills in `visit`, as far as it gets before any exception."""
        values = self._read(subject, path)
        if len(values.get("output", "")) > LONG:
            answer = await asyncio.to_thread(self._answer_locally, values, subject, visit)
        else:
            answer = self._answer_locally(values, subject, visit)
        if answer is None:
            visit.key = fingerprint([self._fingerprint, values])[:32]
            answer = known.get(visit.key)
            visit.reused = answer is not None
            answer = answer or await self._consult(values, visit, ask)
            answer = replace(answer, reason=storable(answer.reason)[0])
        visit.answer = answer.choice or (PASS if self._passes(cast(float, answer.score)) else FAIL)
        visit.by_threshold = answer.choice is None
        visit.score, visit.reason, visit.raw = answer.score, answer.reason, answer.raw

    def _passes(self, score: float) -> bool:
        if self._step.lower_is_better:
            return score <= self._threshold + ROUNDING
        return score >= self._threshold - ROUNDING

    def _read(self, subject: Subject, path: list[Visit]) -> Values:
        values: Values = {}
        for name, source, get, optional in self._inputs:
            value = get(subject)
            # An empty answer or column is still something to check. An empty Expected is nothing to check against.
            if not (is_blank(value) if name == "expected" else value is None):
                values[name] = as_text(value) if name == "output" else value
                if name in ("output", "expected"):
                    self._require_readable(value, source)
            elif not optional:
                raise MissingError(describe(source))
        for name in self._facts:
            values[name] = FACTS[name](subject, path)
        return values

    def _require_readable(self, value: Any, source: str) -> None:
        """A reference is no text, and to score it as one would blame the model for the choice of scorer."""
        kind = reference.kind if (reference := parse(value)) else TEXT
        if kind not in self._step.takes:
            wanted = " or ".join(NOUNS.get(each, TEXT) for each in self._step.takes)
            raise MissingError(f"{wanted}, as {describe(source)} is {NOUNS.get(kind, TEXT)}")

    def _answer_locally(self, values: Values, subject: Subject, visit: Visit) -> Answer | None:
        """Extracts, in place, and answers. None leaves it to the sandbox, a judge or a person."""
        if self._extract_expected and "expected" in values:
            values["expected"] = _take_expected(self._extract_expected, values["expected"])
        if self._extract and "output" in values and not parse(values["output"]):
            values["output"] = self._extract.take(values["output"])
            if not values["output"]:
                reason = f"Nothing to extract: no {clip(self._extract.sought)}"
                if FAIL not in self._step.answers and self.node.routes:
                    raise ValueError(reason)
                return Answer(FAIL, float(self._step.lower_is_better), reason)
            visit.extracted = clip(values["output"], KEPT_LENGTH)
        if self._checks:
            return Answer(None, *cast(LocalCheck, self._step).grade(values, subject))
        return cast(Filter, self._step).decide(values) if self._filters else None

    async def _consult(self, values: Values, visit: Visit, ask: Ask | None) -> Answer:
        step = self._step
        if isinstance(step, Review):
            raise UnansweredError(Verdict.WAITING, "Waiting for a person")
        if isinstance(step, Python):
            return await _run(step, values, visit)
        assert isinstance(step, ModelCheck)
        if ask is None:
            raise UnansweredError(Verdict.UNDECIDED, f"“{self.node.title}” has no stored answer, and was not called.")
        reply = await ask(step.provider, step.request(values))
        visit.raw, visit.cost = storable(reply.text)[0], reply.cost
        said = reply.text, values
        long = len(reply.text) + len(values["output"]) > LONG
        answer = await asyncio.to_thread(step.conclude, *said) if long else step.conclude(*said)
        answer.raw = visit.raw
        return answer


async def _run(step: Python, values: Values, visit: Visit) -> Answer:
    printed = ""
    try:
        value, printed = await sandbox.call(step.code, FUNCTION, values)
    except sandbox.CodeError as error:
        printed = error.printed
        raise
    finally:
        visit.raw = storable(clip(printed, PRINTED_LENGTH))[0] or None
    answer = step.understand(value)
    answer.raw = visit.raw
    return answer


def _take_expected(extraction: Extraction, expected: Any) -> Any:
    taken = [part for item in alternatives(expected) if (part := extraction.take(as_text(item)))]
    if not taken:
        raise MissingError(f"{clip(extraction.sought)} in Expected")
    return taken if isinstance(expected, list) else taken[0]
