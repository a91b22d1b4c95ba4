"""The job that makes an experiment's cells: it asks the column's model, unless there is an answer, and scores."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Prefetch

from accounts.actor import Actor
from agents.running import Runner
from datasets.models import Row
from evals.interpreter import Program
from evals.reach import providers_of
from evals.results import Result, Subject, Verdict
from experiments.columns import answerer_of
from experiments.columns.base import Answerer, Means
from experiments.columns.made import Made
from experiments.comparison.stopping import StoppingRule
from experiments.grading import CellStatus, mean_score, pack, status_of, unpack, upright
from experiments.models import Column, Revision
from experiments.models.experiment import PINS
from experiments.running import cells, ending
from experiments.running.budget import Budget
from experiments.running.cells import Draft
from experiments.running.news import tell_of_breakdown
from experiments.running.planning import Place
from history.figures import total
from history.storable import storable
from jobs import actions as jobs
from jobs.context import Context
from jobs.kinds import Key, Work
from jobs.models import Job
from media import store as media
from prompts.templating import TooLongError
from providers.caller import Caller
from providers.chat import CallError
from providers.models import Provider
from traces.actions.intake import store_spans


@dataclass(slots=True)
class Task:
    answerer: Answerer[Any]
    values: dict[str, Any]
    expected: Any
    made: Made
    results: list[Result | None] | None  # None until there is an answer
    erased: bool
    spent: float = 0.0


class MakeCells(Work[Task, Task], kind="experiment"):
    def __init__(self, job: Job, context: Context) -> None:
        revisions = Revision.objects.select_related("job", "experiment__snapshot", "experiment__project")
        columns = Prefetch("experiment__columns", Column.objects.select_related(*PINS))
        self.revision = revision = revisions.prefetch_related(columns).get(job=job)
        self.table = revision.experiment.snapshot
        self.answerers = {column.place: answerer_of(column, self.table) for column in revision.columns}
        self.programs = [Program(scorer.graph, scorer.mapping, scorer.threshold) for scorer in revision.scorers]
        self.required = [scorer.required for scorer in revision.scorers]
        self.inverted = [scorer.lower_is_better for scorer in revision.scorers]
        self.budget = Budget(revision)
        self.has_answers = revision.cells().filter(status=CellStatus.PENDING).exists()
        self.stopping_rule = None if self.has_answers else _stopping_rule(revision)  # stored answers are all scored
        called = [provider for answerer in self.answerers.values() for provider in answerer.providers]
        judging = [provider for scorer in revision.scorers for provider in providers_of(scorer.graph)]
        providers = Provider.objects.filter(project=job.project_id, pk__in=[*called, *judging])
        self.caller = Caller(context, providers, _have_answered(revision) if revision.job.done else ())
        agents = [column.agent_version for column in revision.columns if column.agent_version]
        runner = Runner(context, agents, [column.service for column in revision.columns if column.service])
        self.means = Means(self.caller, runner, job.project_id)

    def load(self, keys: list[Key]) -> list[Task]:
        places = [Place(*key) for key in keys]
        found = Row.objects.filter(pk__any={place.row for place in places})
        rows = {row[0]: row[1:] for row in found.values_list("pk", "scenario", "values", "expected", "erased_at")}
        answers = self._answers(places) if self.has_answers else {}
        tasks = []
        for place in places:
            answerer, (scenario, values, label, erased_at) = self.answerers[place.column], rows[place.row]
            expected = self.revision.expected(values, label)
            if cell := answers.get(place):
                results = unpack(cell.verdicts, cell.scores, cell.notes)
            else:
                cell, results = Draft(answerer.column.pk, place.row, scenario, place.position, place.repetition), None
            tasks.append(Task(answerer, values, expected, Made(cell), results, erased_at is not None))
        return tasks

    async def ready(self) -> None:
        await self.budget.start()

    async def perform(self, task: Task) -> Task:
        try:
            return await self._answer_and_score(task)
        finally:
            self.budget.finish(task.spent)

    async def _answer_and_score(self, task: Task) -> Task:
        if task.erased:
            return self.give_up(task, "The row has been erased.")
        answerer, cell = task.answerer, task.made.cell
        try:
            request = answerer.request(task.values)
        except TooLongError as error:
            return self.give_up(task, str(error))
        if task.results is None:
            try:
                await answerer.answer(request, self.means, task.made)
            except CallError as error:
                return self.give_up(task, str(error))
            task.spent += self.budget.spend(cell.cost)
            task.results = [None] * len(self.programs)
        subject = Subject(
            output=cell.output,
            input=answerer.asked(request),
            expected=task.expected,
            fields=self.table.by_name(task.values) | cell.extras.get("metadata", {}),
            tool_calls=cell.tool_calls,
            scores=cell.extras.get("scores", {}),
            cost=cell.cost,
            latency_ms=cell.latency_ms,
            tools=answerer.tools(request),
        )
        for place, program in enumerate(self.programs):
            if task.results[place] is None:
                task.results[place] = result = await program.run(subject, self.caller.call)
                task.spent += self.budget.spend(result.cost)
        return self._graded(task, [result for result in task.results if result])

    def give_up(self, task: Task, reason: str) -> Task:
        if task.results is not None:  # the answer is kept
            return self._graded(task, [result or Result(Verdict.ERRORED, reason=reason) for result in task.results])
        if task.made.salvage:
            task.made.salvage()
        task.spent += self.budget.spend(task.made.cell.cost)
        task.made.cell.status, task.made.cell.error = CellStatus.ERRORED, storable(reason)[0]
        return task

    def store(self, tasks: list[Task]) -> None:
        revision = self.revision
        stored = Revision.objects.filter(pk=revision.pk)
        revision.tallies = stored.values_list("tallies", flat=True).get()
        if files := [task.made.file for task in tasks if task.made.file]:
            media.record(revision.job.project_id, files)
        if spans := [span for task in tasks for span in task.made.spans]:
            store_spans(spans, actor=Actor.system(revision.experiment.project))
        cells.write(revision, [task.made.cell for task in tasks])
        stored.update(tallies=revision.tallies)
        if self.stopping_rule and self.stopping_rule.settled():
            self.stopping_rule = None
            stored.update(stopped_early=True)
            jobs.stop(revision.job, "The winner is settled.", interrupt=False)
        self.budget.store(sum(task.spent for task in tasks))

    @classmethod
    def finish(cls, job: Job) -> None:
        ending.finish(job)

    @classmethod
    def broke(cls, job: Job) -> None:
        tell_of_breakdown(job)

    def _answers(self, places: list[Place]) -> dict[Place, Draft]:
        place_of = {column.pk: column.place for column in self.revision.columns}
        pending = self.revision.cells().filter(
            position__in={place.position for place in places}, status=CellStatus.PENDING
        )
        drafts = (Draft(*values) for values in pending.values_list(*cells.FIELDS))
        return {Place(place_of[one.column_id], one.row_id, one.position, one.repetition): one for one in drafts}

    def _graded(self, task: Task, results: list[Result]) -> Task:
        cell = task.made.cell
        cell.verdicts, cell.scores, notes = pack(results)
        cell.notes = storable(notes)[0]
        cell.status = cell.overruled or status_of(cell.verdicts, self.required)
        cell.score = mean_score(upright(cell.scores, self.inverted))
        cell.scoring_cost = total([result.cost for result in results])
        return task


def _have_answered(revision: Revision) -> set[str]:
    """The ids of the providers that gave any of its answers or scores."""
    found = set()
    for column in revision.columns:
        tally = revision.tally(column)
        if tally.answered:
            found.update(answerer_of(column, revision.experiment.snapshot).providers)
        for scorer, own in zip(revision.scorers, tally.scorers, strict=True):
            found.update(providers_of(scorer.graph) if own.scored else ())
    return found


def _stopping_rule(revision: Revision) -> StoppingRule | None:
    experiment = revision.experiment
    if not experiment.early_stopping or revision.stopped_early:
        return None
    return StoppingRule(revision, ending.baseline_for(experiment))
