"""Running a graph over stored targets while someone waits. It writes nothing."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from asgiref.sync import async_to_sync

from evals.checks.base import Ask
from evals.interpreter import Program
from evals.models import Eval
from evals.results import Known, Result, Subject
from evals.subjects import subject_of
from monitoring.answers import known_answers
from traces.spans import Level
from traces.targets import targets

SECONDS = 4
AT_ONCE = 4


class Replayed(NamedTuple):
    subject: Subject
    result: Result


def replay(saved: Eval, program: Program, target_ids: Sequence[int], *, reusing: bool = True) -> dict[int, Replayed]:
    """It calls no provider."""
    found, known = targets(Level(saved.level), target_ids), known_answers(saved.pk, target_ids if reusing else ())
    cases = {pk: (subject_of(found[pk]), known[pk]) for pk in target_ids if pk in found}
    return {pk: Replayed(cases[pk][0], result) for pk, result in run_all(program, cases).items()}


def run_all(
    program: Program, cases: Mapping[int, tuple[Subject, Known]], ask: Ask | None = None, seconds: float = SECONDS
) -> dict[int, Result]:
    """As many as time allows, from the first on."""
    ahead, results = iter(cases.items()), {}

    async def work() -> None:
        for key, (subject, known) in ahead:
            results[key] = await program.run(subject, ask, known)
            await asyncio.sleep(0)  # plain checks never yield, and the time limit needs them to

    async def run() -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(work() for _ in range(AT_ONCE))), seconds)

    async_to_sync(run)()
    return results
