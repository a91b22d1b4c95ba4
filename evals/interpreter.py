"""Runs an eval on one answer. It uses no database, and bad data gives a result, never an exception."""

import asyncio
from typing import Any, cast

from evals.checks.base import Ask, Grade, LocalCheck, MissingError, Values, alternatives, clip, is_blank
from evals.checks.judge import Judge, read_verdict
from evals.extraction import Extraction
from evals.graph import Graph, check_of
from evals.mapping import default_source, describe, getter
from evals.results import Result, Subject, Verdict
from history.storable import storable
from prompts.templating import as_text
from providers.chat import CallError

LONG = 20_000  # characters, above which a check leaves the event loop
KEPT_LENGTH = 500  # of the extracted answer


class Program:
    def __init__(self, graph: Graph, mapping: dict[str, str], threshold: float) -> None:
        self._check = check = check_of(graph)
        self._judged = isinstance(check, Judge)
        self._threshold = threshold
        sources = {name: mapping.get(name, default_source(name)) for name in check.inputs}
        self._inputs = [
            (name, source, getter(source), name in check.optional_inputs) for name, source in sources.items()
        ]

    async def run(self, subject: Subject, ask: Ask) -> Result:
        try:
            values = self._read(subject)
            if len(values.get("output", "")) > LONG:
                result = await asyncio.to_thread(self._check_locally, values, subject)
            else:
                result = self._check_locally(values, subject)
            if result is None:
                result = await self._consult(cast(Judge, self._check), values, ask)
        except MissingError as missing:
            return Result(Verdict.SKIPPED, reason=f"skipped: missing {missing}")
        except (ValueError, ArithmeticError, RecursionError) as error:
            return Result(Verdict.ERRORED, reason=storable(clip(str(error), 300))[0])
        if self._check.extract and values["output"]:
            result.extracted = clip(values["output"], KEPT_LENGTH)
        return result

    def _read(self, subject: Subject) -> Values:
        values: Values = {}
        for name, source, get, optional in self._inputs:
            value = get(subject)
            # An empty answer or column is still something to check. An empty Expected is nothing to check against.
            if not (is_blank(value) if name == "expected" else value is None):
                values[name] = as_text(value) if name == "output" else value
            elif not optional:
                raise MissingError(describe(source))
        return values

    def _check_locally(self, values: Values, subject: Subject) -> Result | None:
        """Extracts, in place, and grades. None leaves it to the judge."""
        check = self._check
        if check.extract_expected and "expected" in values:
            values["expected"] = _take_expected(check.extract_expected, values["expected"])
        if check.extract:
            values["output"] = check.extract.take(values["output"])
            if not values["output"]:
                return Result(Verdict.FAILED, 0.0, f"Nothing to extract: no {clip(check.extract.sought)}")
        return None if self._judged else self._result(cast(LocalCheck, check).grade(values, subject))

    async def _consult(self, judge: Judge, values: Values, ask: Ask) -> Result:
        try:
            reply = await ask(judge.provider, judge.chat(values))
        except CallError as error:
            return Result(Verdict.ERRORED, reason=storable(f"The judge failed: {error}")[0])
        try:
            texts = reply.text, values["output"]
            long = sum(map(len, texts)) > LONG
            result = self._result(await asyncio.to_thread(read_verdict, *texts) if long else read_verdict(*texts))
        except ValueError as error:
            result = Result(Verdict.ERRORED, reason=str(error))
        result.reason, result.raw = storable(result.reason)[0], storable(reply.text)[0]
        result.cost = reply.cost
        return result

    def _result(self, grade: Grade) -> Result:
        score, reason = grade
        passed = score >= self._threshold - 1e-9  # 2.1 out of 3 is a hair under 0.7 in floats
        return Result(Verdict.PASSED if passed else Verdict.FAILED, score, reason)


def _take_expected(extraction: Extraction, expected: Any) -> Any:
    taken = [part for item in alternatives(expected) if (part := extraction.take(as_text(item)))]
    if not taken:
        raise MissingError(f"{clip(extraction.sought)} in Expected")
    return taken if isinstance(expected, list) else taken[0]
