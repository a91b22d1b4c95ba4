"""The job that scores targets, for live traffic and for history alike."""

import time
from dataclasses import dataclass, field
from datetime import timedelta
from functools import partial
from typing import Any

from django.db.models import F
from django.utils import timezone

from evals import results as evals
from evals.reach import providers_of
from evals.results import Known, Verdict
from evals.steps import Review
from evals.subjects import subject_of
from history.figures import total
from history.storable import storable
from jobs.context import Context
from jobs.kinds import Key, Work
from jobs.models import Job
from monitoring.answers import known_answers
from monitoring.models import OWED, Question, Result, Round, State, consults
from monitoring.running.allowance import Allowance, Bill, HeldError
from monitoring.running.rounds import KIND
from monitoring.running.storing import write
from providers.caller import Caller
from providers.calls import Call
from providers.chat import CallError, Reply
from providers.models import Provider
from traces.spans import Level
from traces.targets import Target, targets

CANCELLED = "It was cancelled."
RETRY = timedelta(seconds=10)
MAX_MISHAPS = 14  # with pauses that double, about a day


@dataclass(slots=True)
class Task:
    target: Target | None  # None if there is nothing to do
    known: Known = field(default_factory=dict)
    earlier: Result | None = None  # this version's unfinished result
    result: evals.Result | None = None
    held: str = ""  # why a judge was not called
    mishap: bool = False  # the judge timed out or broke, perhaps because of this very target
    bill: Bill = field(default_factory=Bill)  # of the calls that count against the daily cap


class ScoreTargets(Work[Task, Task], kind=KIND):
    def __init__(self, job: Job, context: Context) -> None:
        self.round = Round.objects.select_related("version__eval").get(job=job)
        self.version, self.context = self.round.version, context
        self.program = self.version.program()
        self.places = {node.id: place for place, node in enumerate(self.version.nodes)}
        self.consults = consults(self.version)
        self.allowance = Allowance(self.version.eval, context)
        self.may_call = self.round.confirmed or not self.round.rescoring
        self.caller_expires = 0.0

    def load(self, keys: list[Key]) -> list[Task]:
        ids = [key[0] for key in keys]
        unfinished, finished = self._earlier(ids)
        found = targets(Level(self.version.eval.level), set(ids) - finished)
        known = known_answers(self.version.eval_id, found) if self.consults else {}
        if self.consults:
            self.allowance.refresh()
            self._renew_caller()
        return [Task(found.get(pk), known.get(pk, {}), unfinished.get(pk)) for pk in ids]

    async def perform(self, task: Task) -> Task:
        if task.target:
            ask = partial(self._ask, task) if self.may_call else None
            task.result = await self.program.run(subject_of(task.target), ask, task.known)
        return task

    def give_up(self, task: Task, reason: str) -> Task:
        if task.target and reason != CANCELLED:
            task.result = evals.Result(Verdict.ERRORED, reason=reason)
        return task

    def store(self, tasks: list[Task]) -> None:
        self.allowance.settle([task.bill for task in tasks])
        results = [task.result for task in tasks if task.result]
        scored = [task for task in tasks if task.result and task.result.verdict != Verdict.UNDECIDED]
        ids = write(self.round, [self._row(task) for task in scored if not task.earlier], replacing=False)
        ids |= write(self.round, [self._row(task) for task in scored if task.earlier], replacing=True)
        Question.objects.bulk_create(
            self._question(task.result, ids.pop(task.target.id))
            for task in scored
            if task.target and task.target.id in ids and task.result and task.result.verdict == Verdict.WAITING
        )
        this_round = Round.objects.filter(pk=self.round.pk)
        if unasked := len(results) - len(scored):
            this_round.update(unasked=F("unasked") + unasked)
        if any(result.outage for result in results):
            this_round.update(retry_at=timezone.now() + RETRY)

    @classmethod
    def finish(cls, job: Job) -> None:
        if job.stop_reason:
            owed = Result.objects.filter(round__job=job, verdict__in=OWED)
            owed.filter(labels=None, questions=None).delete()
            owed.update(verdict=State.ERRORED)  # as they were before: what people said of them would go with them

    def _earlier(self, ids: list[int]) -> tuple[dict[int, Result], set[int]]:
        """The results to go on with, and the targets to leave alone. Live traffic is scored once, by one version."""
        resumable = (State.QUEUED, State.ERRORED) if self.round.rescoring else (State.QUEUED,)
        results = Result.objects.filter(eval=self.version.eval_id, target_id__in=ids)
        unfinished, finished = [], set()
        for pk, target_id, version_id, verdict, rescored in results.values_list(
            "pk", "target_id", "version", "verdict", "rescored"
        ):
            own = version_id == self.version.pk
            if own and verdict in resumable:
                unfinished.append(pk)
            elif own or not (rescored or self.round.rescoring):
                finished.add(target_id)
        by_target = {result.target_id: result for result in Result.objects.filter(pk__in=unfinished)}
        return by_target, finished - by_target.keys()

    def _renew_caller(self) -> None:
        """A caller that has given up on a provider stays so, and this job can outlast any outage or change of key."""
        if time.monotonic() >= self.caller_expires:
            self.caller_expires = time.monotonic() + RETRY.total_seconds()
            self.caller = Caller(self.context, Provider.objects.filter(pk__in=providers_of(self.version.graph)))

    async def _ask(self, task: Task, provider_id: str, call: Call) -> Reply:
        if self.round.rescoring or (task.earlier and task.earlier.rescored):  # that had a go-ahead of its own
            return await self._call(task, provider_id, call)
        try:
            return await self.allowance.spend(lambda: self._call(task, provider_id, call), task.bill)
        except HeldError as held:
            task.held = str(held)
            raise CallError(task.held, outage=True) from None

    async def _call(self, task: Task, provider_id: str, call: Call) -> Reply:
        try:
            return await self.caller.call(provider_id, call)
        except CallError as error:
            task.mishap = error.mishap
            raise

    def _row(self, task: Task) -> dict[str, Any]:
        result = task.result
        assert result
        assert task.target
        # A result that was interrupted keeps the time and cost of the steps that it had already taken.
        taken = {visit["step"]: visit for visit in task.earlier.path if "answer" in visit} if task.earlier else {}
        path = [taken[visit.step] if visit.reused and visit.step in taken else visit.dump() for visit in result.path]
        mishaps = task.mishap + (task.earlier.mishaps if task.earlier and task.earlier.verdict in OWED else 0)
        return {
            "target_id": task.target.id,
            "verdict": State.DELAYED if result.outage and mishaps < MAX_MISHAPS else result.verdict,
            "mishaps": mishaps,
            "score": result.score,
            "cost": total([visit.get("cost", 0.0) for visit in path]),
            "route": [self.places[visit.step] for visit in result.path],
            "reason": storable(task.held or result.reason)[0],
            "path": storable(path)[0],
        }

    def _question(self, result: evals.Result, result_id: int) -> Question:
        visit = result.path[-1]
        step = self.version.nodes[self.places[visit.step]].step
        assert isinstance(step, Review)
        project_id = self.version.eval.project_id
        return Question(
            project_id=project_id, result_id=result_id, key=visit.key, text=step.question, options=list(result.options)
        )
