"""From scorers' results to a cell's status and score, and to the compact form in which a cell keeps them."""

from collections.abc import Sequence
from dataclasses import replace
from enum import StrEnum
from typing import Any

from evals.results import Result, Verdict, Visit

LETTERS = {Verdict.PASSED: "P", Verdict.FAILED: "F", Verdict.ERRORED: "E", Verdict.SKIPPED: "S"}
ABSTAINED = "A"  # an eval that ended in Skipped on purpose: it leaves the cell to the other scorers
VERDICTS = {letter: verdict for verdict, letter in LETTERS.items()} | {ABSTAINED: Verdict.SKIPPED}
NOT_YET = "?"


class CellStatus(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    ERRORED = "errored"  # there is no answer
    UNSCORED = "unscored"  # there is an answer, but no required scorer failed it and not all of them could pass it
    PENDING = "pending"  # there is an answer, which waits to be scored


def status_of(verdicts: str, required: Sequence[bool]) -> CellStatus:
    """An answer passes when every required scorer passes it."""
    deciding = {letter for letter, counts in zip(verdicts, required, strict=True) if counts} - {ABSTAINED}
    if "F" in deciding:
        return CellStatus.FAILED
    return CellStatus.PASSED if deciding == {"P"} else CellStatus.UNSCORED


def mean_score(scores: Sequence[float | None]) -> float | None:
    known = [score for score in scores if score is not None]
    return sum(known) / len(known) if known else None


def upright(scores: Sequence[float | None], lower_is_better: Sequence[bool]) -> list[float | None]:
    """So that higher is better for all, and they can be averaged."""
    return [1 - one if lower and one is not None else one for one, lower in zip(scores, lower_is_better, strict=True)]


def pack(results: Sequence[Result]) -> tuple[str, list[float | None], list[dict[str, Any]]]:
    """Verdicts, scores and notes apart, so that a comparison can read the first two alone."""
    return (
        "".join(ABSTAINED if result.intended else LETTERS[result.verdict] for result in results),
        [result.score for result in results],
        [_note(result) for result in results],
    )


def unpack(verdicts: str, scores: Sequence[float | None], notes: Sequence[dict[str, Any]]) -> list[Result | None]:
    return [
        None if letter == NOT_YET else _result(letter, score, note)
        for letter, score, note in zip(verdicts, scores, notes, strict=True)
    ]


def _result(letter: str, score: float | None, note: dict[str, Any]) -> Result:
    whole: dict[str, Any] = note | {
        "path": [Visit(**visit) for visit in note.get("path", ())],
        "intended": letter == ABSTAINED,
    }
    return Result(VERDICTS[letter], score, **whole)


def _note(result: Result) -> dict[str, Any]:
    note: dict[str, Any] = {"reason": result.reason}
    if result.extracted is not None:
        note["extracted"] = result.extracted
    if result.raw is not None:
        note["raw"] = result.raw
    if result.cost != 0:
        note["cost"] = result.cost
    if len(result.path) > 1:
        note["path"] = [replace(visit, key="").dump() for visit in result.path]
    return note
