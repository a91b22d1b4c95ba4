"""The job in which a model judges a comparison's answers pair by pair."""

from dataclasses import dataclass, replace
from typing import Any

from evals.checks.base import clip
from experiments.comparison.preference import Winner, question, read_choice
from experiments.comparison.rows import first_answers, paired_rows
from experiments.comparison.sides import Side
from experiments.models import Judging, Preference
from history.storable import storable
from jobs.context import Context
from jobs.kinds import Key, Work
from jobs.models import Job
from providers.caller import Caller
from providers.chat import CallError

ANSWER_LENGTH = 100_000  # an answer beyond this is not judged, since judging its start would be unfair


@dataclass(slots=True)
class Pair:
    given: Any
    old: str
    new: str
    preference: Preference


class JudgePairs(Work[Pair, Preference], kind="pairwise"):
    def __init__(self, job: Job, context: Context) -> None:
        self.judging = Judging.objects.get(job=job)
        comparison = self.judging.comparison
        if not (comparison.baseline_column and comparison.baseline_revision):
            raise LookupError("The baseline run has been deleted.")
        self.baseline = Side(comparison.baseline_column, comparison.baseline_revision)
        self.candidate = Side(comparison.column, comparison.revision)
        self.lines = comparison.lines
        self.caller = Caller(context, filter(None, [self.judging.provider]))

    def load(self, keys: list[Key]) -> list[Pair]:
        rows = paired_rows(self.baseline, self.candidate, self.lines[[line for (line,) in keys]], ANSWER_LENGTH + 1)
        return [
            Pair(
                row.inputs,
                row.baseline.text or "",
                row.candidate.text or "",
                Preference(judging=self.judging, line=line),
            )
            for (line,), row in zip(keys, map(first_answers, rows), strict=True)
        ]

    async def perform(self, pair: Pair) -> Preference:
        preference = pair.preference
        if pair.old == pair.new:
            preference.winner, preference.reasons = Winner.TIE, ["The answers are the same, so no judge was asked."]
            return preference
        if max(len(pair.old), len(pair.new)) > ANSWER_LENGTH:
            return self.give_up(pair, f"An answer is longer than {ANSWER_LENGTH:,} characters.")
        try:
            forward, why = await self._ask(pair, pair.old, pair.new)
            backward, why_backward = await self._ask(pair, pair.new, pair.old)
        except (CallError, ValueError) as error:
            return self.give_up(pair, str(error))
        preference.winner = forward if forward == backward.swapped else Winner.SPLIT
        preference.reasons = storable([why, why_backward])[0]
        return preference

    def give_up(self, pair: Pair, reason: str) -> Preference:
        pair.preference.winner, pair.preference.reasons = Winner.ERRORED, [storable(reason)[0]]
        return pair.preference

    def store(self, preferences: list[Preference]) -> None:
        Preference.objects.bulk_create(preferences)

    @classmethod
    def finish(cls, job: Job) -> None:
        preferences = Preference.objects.filter(judging__job=job)
        if not (job.stop_reason or preferences.filter(reasons__len=2).exists()):  # the judge never answered
            failure = preferences.filter(winner=Winner.ERRORED).first()
            job.error = failure.reasons[0] if failure else ""

    async def _ask(self, pair: Pair, first: str, second: str) -> tuple[Winner, str]:
        judging, preference = self.judging, pair.preference
        chat = question(judging.model, judging.rubric, pair.given, first, second)
        if judging.max_tokens:
            chat = replace(chat, params={"max_tokens": judging.max_tokens})
        reply = await self.caller.call(str(judging.provider_id), chat)
        preference.cost = None if reply.cost is None or preference.cost is None else preference.cost + reply.cost
        try:
            return read_choice(reply.text, first + second)
        except ValueError:
            if reply.finish_reason == "length":
                raise ValueError(f"The judge was cut off at the token limit: “{clip(reply.text.strip())}”") from None
            raise
