"""The job that runs a version of an eval over a labelled dataset."""

from analysis.models import Exam, Mark
from datasets.actions.erasure import ERASERS
from datasets.models import Dataset, Row
from evals.reach import providers_of
from evals.results import Verdict
from history.storable import storable
from jobs.context import Context
from jobs.kinds import Key, Work
from jobs.models import Job
from providers.caller import Caller
from providers.models import Provider


class Examine(Work[Mark, Mark], kind="exam"):
    """A unit's key is a row's id, and whether it should pass."""

    def __init__(self, job: Job, context: Context) -> None:
        self.exam = Exam.objects.select_related("version", "snapshot").get(job=job)
        self.program = self.exam.version.program()
        providers = Provider.objects.filter(project=job.project_id, pk__in=providers_of(self.exam.version.graph))
        self.caller = Caller(context, providers)

    def load(self, keys: list[Key]) -> list[Mark]:
        rows = Row.objects.in_bulk([row for row, _ in keys])
        return [Mark(exam=self.exam, row=rows[row], should_pass=bool(should_pass)) for row, should_pass in keys]

    async def perform(self, mark: Mark) -> Mark:
        result = await self.program.run(self.exam.subject_of(mark.row), self.caller.call)
        mark.verdict, mark.cost = result.verdict, result.cost
        mark.reason, mark.path = storable(result.reason)[0], storable([visit.dump() for visit in result.path])[0]
        return mark

    def give_up(self, mark: Mark, reason: str) -> Mark:
        mark.verdict, mark.reason = Verdict.ERRORED, storable(reason)[0]
        return mark

    def store(self, marks: list[Mark]) -> None:
        rows = Row.objects.filter(pk__in=[mark.row_id for mark in marks], erased_at=None)
        kept = set(rows.values_list("pk", flat=True))
        Mark.objects.bulk_create(mark for mark in marks if mark.row_id in kept)

    @classmethod
    def finish(cls, job: Job) -> None:
        marks = Mark.objects.filter(exam__job=job)
        decided = marks.filter(verdict__in=[Verdict.PASSED, Verdict.FAILED]).exists()
        if not (decided or job.stop_reason) and (first := marks.first()):
            job.error = f"No row got a verdict. {first.reason}"


@ERASERS.append
def erase_marks(dataset: Dataset, scenario: int) -> None:
    """A judge's reason may quote the row."""
    Mark.objects.filter(row__dataset=dataset, row__scenario=scenario).delete()
