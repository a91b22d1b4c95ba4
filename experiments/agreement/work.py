"""The second phase of a run with an agreement rule: a vote on each row, and then the labels."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError

from accounts.actor import Actor
from accounts.roles import Role
from datasets.actions.labels import Label, set_labels
from datasets.models import Row
from experiments.agreement import voting
from experiments.columns import answerer_of
from experiments.forecast import agreement_judge
from experiments.grading import CellStatus
from experiments.labels import derived_from, label_of
from experiments.models import Consensus, Revision
from experiments.running.budget import Budget
from experiments.running.ending import conclude
from experiments.running.news import news_of, tell_of_breakdown
from experiments.scope import scope
from history.fields import as_text
from history.fingerprint import fingerprint
from history.news import tell
from history.storable import storable
from jobs import actions as jobs
from jobs.context import Context
from jobs.kinds import Key, Work
from jobs.models import Job
from providers.caller import Caller
from providers.chat import CallError
from providers.models import Provider

Outcome = Consensus.Outcome


class Answer(NamedTuple):
    cell: int
    column: int
    text: str
    normalised: str


@dataclass
class Vote:
    result: Consensus
    given: str
    answers: list[Answer]
    taken_before: bool
    spent: float = 0.0


class Agreement(Work[Vote, Vote], kind="agreement"):
    def __init__(self, job: Job, context: Context) -> None:
        self.revision = Revision.objects.select_related("job", "experiment__snapshot").get(job=job)
        self.experiment = self.revision.experiment
        self.rule = self.experiment.agreement
        self.columns = {column.pk: column for column in self.revision.columns}
        self.judge = agreement_judge(self.rule, self.revision.columns[0])
        self.caller = Caller(
            context, Provider.objects.filter(pk=self.judge[0]) if self.rule["match"] == "judge" else []
        )
        self.budget = budget = Budget(self.revision)
        if self.rule["match"] == "judge" and budget.cap is not None and budget.spent >= budget.cap:
            # The last cell reached the cap, which stopped nothing then.
            jobs.stop(job, "It reached its spending cap before the judge had grouped the answers.", interrupt=False)

    def load(self, keys: list[Key]) -> list[Vote]:
        positions = [position for position, _ in keys]
        answers: dict[int, list[Answer]] = defaultdict(list)
        cells = self.revision.cells().filter(position__in=positions).exclude(status=CellStatus.ERRORED)
        found = cells.order_by("repetition").values_list("position", "pk", "column", "output", "tool_calls")
        for position, pk, column, output, calls in found:
            if normalised := voting.normalised(text := voting.spoken(output, self.columns[column].final_calls(calls))):
                answers[position].append(Answer(pk, self.columns[column].place, text, normalised))
        earlier = self.experiment.consensuses.filter(position__in=positions).exclude(outcome=Outcome.ERRORED)
        ballots = dict(earlier.values_list("position", "ballot"))
        asked = [row for _, row in keys] if self.rule["match"] == "judge" else []
        values = dict(Row.objects.filter(pk__in=asked).values_list("pk", "values"))
        votes = []
        for position, row in keys:
            own = sorted(answers[position], key=lambda answer: answer.column)
            ballot = fingerprint([len(self.columns), [(answer.column, answer.normalised) for answer in own]])
            given = answerer_of(self.revision.columns[0], self.experiment.snapshot).given(values.get(row, {}))
            result = Consensus(experiment=self.experiment, position=position, ballot=ballot, outcome=Outcome.DISAGREED)
            votes.append(Vote(result, as_text(given), own, ballots.get(position) == ballot))
        return votes

    async def ready(self) -> None:
        if self.rule["match"] == "judge":
            await self.budget.start()

    async def perform(self, vote: Vote) -> Vote:
        try:
            return await self._count(vote)
        finally:
            if self.rule["match"] == "judge":
                self.budget.finish(vote.spent)

    async def _count(self, vote: Vote) -> Vote:
        if vote.taken_before:
            return vote
        try:
            groups = await self._groups(vote)
        except (CallError, ValueError) as error:
            return self.give_up(vote, str(error))
        by_column: dict[int, list[int]] = defaultdict(list)
        for answer in vote.answers:
            by_column[answer.column].append(groups[answer.normalised])
        if won := voting.winner(by_column, len(self.columns), self.rule["quorum"]):
            group, vote.result.voters = won
            vote.result.cell_id = next(answer.cell for answer in vote.answers if groups[answer.normalised] == group)
            vote.result.outcome = Outcome.WON
        return vote

    def give_up(self, vote: Vote, reason: str) -> Vote:
        vote.result.outcome, vote.result.error = Outcome.ERRORED, storable(reason)[0]
        return vote

    def store(self, votes: list[Vote]) -> None:
        Consensus.objects.bulk_create(
            [vote.result for vote in votes if not vote.taken_before],
            update_conflicts=True,
            unique_fields=["experiment", "position"],
            update_fields=["ballot", "outcome", "error", "cell", "voters"],
        )
        self.budget.store(sum(vote.spent for vote in votes))

    @classmethod
    def finish(cls, job: Job) -> None:
        revision = Revision.objects.select_related("experiment__snapshot__dataset", "experiment__project").get(job=job)
        if job.done >= job.total and not job.interrupt:
            job.stop_reason = ""
            cls._complete(revision)
        tell(news_of(revision, job))

    @classmethod
    def broke(cls, job: Job) -> None:
        tell_of_breakdown(job)

    @staticmethod
    def _complete(revision: Revision) -> None:
        refusal = _label(revision)
        experiment = revision.experiment
        results = list(experiment.consensuses.values_list("outcome", "voters", "position"))
        counts, voters = Counter(one for one, *_ in results), Counter(place for _, won, _ in results for place in won)
        # A row that has a label already is not left empty when the columns disagree.
        split = [position for outcome, _, position in results if outcome == Outcome.DISAGREED]
        scenarios = scope(experiment.snapshot, experiment.row_count).scenarios[split].tolist()
        labelled = experiment.snapshot.dataset.rows.filter(scenario__any=scenarios, expected__isnull=False).count()
        counts.update({Outcome.DISAGREED: -labelled, Outcome.KEPT: labelled})
        revision.agreed = {outcome: counts[outcome] for outcome in Outcome.values} | {
            "refused": refusal,
            "with_the_winner": {str(column.pk): voters[column.place] for column in revision.columns},
        }
        revision.save(update_fields=["agreed"])
        conclude(revision)

    async def _groups(self, vote: Vote) -> dict[str, int]:
        distinct = {answer.normalised: answer.text for answer in reversed(vote.answers)}
        if self.rule["match"] == "text" or len(distinct) < 2 or len({answer.column for answer in vote.answers}) < 2:
            return {text: group for group, text in enumerate(distinct)}
        texts = list(distinct.values())[::-1]
        reply = await self.caller.call(self.judge[0], voting.question(self.judge[1], vote.given, texts))
        vote.spent = self.budget.spend(reply.cost)
        return dict(zip(distinct, voting.read_groups(reply.text, texts)[::-1], strict=True))


def _label(revision: Revision) -> str | None:
    """Write the new winners to the live dataset, or say why they could not be."""
    experiment = revision.experiment
    dataset, won = experiment.snapshot.dataset, experiment.consensuses.filter(outcome=Outcome.WON)
    winners: list[Any] = list(
        won.values_list("pk", "cell__scenario", "cell__column", "cell__output", "cell__tool_calls")
    )
    columns = experiment.columns.in_bulk()
    labels = {
        scenario: Label(label_of(output.strip(), columns[column].final_calls(calls)), True)
        for _, scenario, column, output, calls in winners
    }
    try:
        outcomes = set_labels(
            dataset,
            labels,
            derived_from(experiment, revision.author_name),
            f"run {experiment.number} agreement",
            overwrite=experiment.agreement["overwrite"],
            seen=experiment.snapshot,
            actor=Actor(experiment.project, Role.EDITOR, revision.author_name, revision.author),
        )
    except ValidationError as error:
        return " ".join(error.messages)
    # A rerun votes again on rows that this run has labelled. Those got their Expected from it all the same.
    kept = dataset.rows.filter(scenario__any=[scenario for scenario, one in outcomes.items() if one == "kept"])
    for scenario, origin in kept.values_list("scenario", "origin"):
        if (origin or {}).get("run") == str(experiment.pk):
            outcomes[scenario] = "confirmed"
    for outcome in set(outcomes.values()):
        ids = [pk for pk, scenario, *_ in winners if outcomes[scenario] == outcome]
        Consensus.objects.filter(pk__any=ids).update(outcome=outcome)
    return None
