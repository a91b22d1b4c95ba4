"""Runs an eval on one answer. It uses no database, and bad data gives a result, never an exception."""

from collections.abc import Mapping
from time import perf_counter
from types import MappingProxyType

from evals.checks.base import FAIL, NO, PASS, YES, Ask, MissingError, clip
from evals.graph import Graph, nodes_of
from evals.performing import Performer, UnansweredError
from evals.results import Known, Result, Subject, Verdict, Visit
from evals.steps import Ending
from history.figures import total
from history.storable import storable
from providers.chat import CallError

NOTHING: Known = MappingProxyType({})


class Program:
    def __init__(self, graph: Graph, mapping: Mapping[str, str], threshold: float) -> None:
        nodes = nodes_of(graph)
        self._start = nodes[0].id
        self._endings = {node.id: node.step for node in nodes if isinstance(node.step, Ending)}
        self._performers = {node.id: Performer(node, mapping, threshold) for node in nodes}

    async def run(
        self, subject: Subject, ask: Ask | None, known: Known = NOTHING, *, start: str = "", until: str = ""
    ) -> Result:
        """With `ask` None, no provider is called. A step whose answer is `known` is not asked again.

        `start` and `until` are ids of steps, for testing a part. Stopping short of a verdict is undecided.
        """
        path: list[Visit] = []
        at = start or self._start
        while at not in self._endings:
            performer, visit, began = self._performers[at], Visit(at), perf_counter()
            try:
                await performer.perform(visit, subject, path, ask, known)
                result = None
            except (MissingError, UnansweredError, CallError, ValueError, ArithmeticError, RecursionError) as error:
                result = _stopped(error, performer)
                visit.reason = result.reason
            visit.ms = round((perf_counter() - began) * 100_000) / 100
            path.append(visit)
            if result or not performer.node.routes:
                return _with_path(result or _own_verdict(visit, performer), path)
            visit.to = performer.node.routes[visit.answer or ""]
            if at == until:
                return _with_path(Result(Verdict.UNDECIDED, reason="The test stopped at this step."), path)
            at = visit.to
        return self._end(at, path)

    def _end(self, at: str, path: list[Visit]) -> Result:
        ending, last = self._endings[at], path[-1] if path else Visit("")
        reason = ending.reason or last.reason or (f"Answered “{last.answer}”" if path else "")
        if ending.verdict == "skipped":
            result = Result(Verdict.SKIPPED, reason=reason, intended=True)
        else:
            score = ending.score
            if score is None and last.score is not None and last.answer == ending.verdict:
                score = 1 - last.score if self._performers[last.step].node.step.lower_is_better else last.score
            passed = ending.verdict == PASS
            result = Result(
                Verdict.PASSED if passed else Verdict.FAILED, float(passed) if score is None else score, reason
            )
        return _with_path(result, [*path, Visit(at, ending.verdict)])


def _own_verdict(visit: Visit, performer: Performer) -> Result:
    """Of a lone step."""
    answer, score = visit.answer, visit.score
    if answer not in (PASS, FAIL):
        answer = PASS if answer == (NO if performer.node.step.lower_is_better else YES) else FAIL
    if score is None:
        score = float(visit.answer in (PASS, YES))
    return Result(Verdict.PASSED if answer == PASS else Verdict.FAILED, score, visit.reason)


def _stopped(error: Exception, performer: Performer) -> Result:
    if isinstance(error, MissingError):
        return Result(Verdict.SKIPPED, reason=f"skipped: missing {error}")
    if isinstance(error, UnansweredError):
        options = performer.node.step.answers if error.verdict is Verdict.WAITING else ()
        return Result(error.verdict, reason=str(error), options=tuple(options))
    if isinstance(error, CallError):
        return Result(Verdict.ERRORED, reason=storable(f"The judge failed: {error}")[0], outage=error.outage)
    return Result(Verdict.ERRORED, reason=storable(clip(str(error), 500))[0])


def _with_path(result: Result, path: list[Visit]) -> Result:
    result.path = path
    if len(path) == 1:
        result.extracted, result.raw, result.cost = path[0].extracted, path[0].raw, path[0].cost
    else:
        result.cost = total([visit.cost for visit in path])
    return result
