"""Finding an experiment, a revision or a cell from what an address says. Another project's is not found."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.http import Http404

from accounts.models import Project
from experiments.columns import answerer_of
from experiments.columns.base import Sent
from experiments.models import Cell, Column, Experiment, Revision
from prompts.models import PromptVersion
from prompts.templating import TooLongError
from providers.chat import Chat


def find_revision(project: Project, experiment_id: UUID, number: str | None = None) -> Revision:
    """The revision with that number, or the latest."""
    experiment = Experiment.objects.whole().filter(project=project, pk=experiment_id).first()
    if experiment is None:
        raise Http404("This project has no such experiment.")
    if not number or number == str(experiment.latest.number):
        return experiment.current
    if number.isdecimal() and len(number) < 10 and 0 < int(number) < experiment.latest.number:
        return experiment.revisions.select_related("job").get(number=int(number))
    raise Http404("The experiment has no such revision.")


def find_cell(project: Project, experiment_id: UUID, cell_id: int) -> tuple[Cell, Revision]:
    """A cell, and the last revision that it is in."""
    cells = Cell.objects.select_related("row").filter(column__experiment=experiment_id)
    cell = cells.filter(pk=cell_id).first()
    if cell is None:
        raise Http404("The experiment has no such cell.")
    revision = find_revision(project, experiment_id, str(cell.valid_to - 1) if cell.valid_to else None)
    cell.column = next(column for column in revision.experiment.columns.all() if column.pk == cell.column_id)
    if cell.column.valid_to and cell.column.valid_to <= revision.number:  # an edit removed its column
        revision = find_revision(project, experiment_id, str(cell.column.valid_to - 1))
    return cell, revision


def columns_covering(version: PromptVersion) -> QuerySet[Column]:
    """The columns that ran this exact content, under its own number or, if it was restored, another."""
    same = Q(prompt_version__prompt=version.prompt_id, prompt_version__fingerprint=version.fingerprint)
    columns = Column.objects.current().filter(same).select_related("experiment__dataset", "experiment__latest__job")
    return columns.prefetch_related("experiment__scorers")


def request_behind(cell: Cell, revision: Revision) -> Chat | Sent | None:
    """It is not stored, but made again from what the run pinned. That of an ingested answer is not known."""
    if cell.column.kind == Column.Kind.EXTERNAL:
        return None
    try:
        request: Chat | Sent = answerer_of(cell.column, revision.experiment.snapshot).request(cell.row.values)
    except TooLongError:  # none was sent
        return None
    return request
