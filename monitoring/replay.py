"""Running a graph over stored targets while someone waits. It calls no provider and writes nothing."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from asgiref.sync import async_to_sync

from evals.interpreter import Program
from evals.models import Eval
from evals.results import Result, Subject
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
    """As many as time allows, from the first on."""
    found, known = targets(Level(saved.level), target_ids), known_answers(saved.pk, target_ids if reusing else ())
    ahead = (found[pk] for pk in target_ids if pk in found)
    replayed = {}

    async def work() -> None:
        for target in ahead:
            subject = subject_of(target)
            replayed[target.id] = Replayed(subject, await program.run(subject, None, known[target.id]))
            await asyncio.sleep(0)  # plain checks never yield, and the time limit needs them to

    async def run() -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(asyncio.gather(*(work() for _ in range(AT_ONCE))), SECONDS)

    async_to_sync(run)()
    return replayed
