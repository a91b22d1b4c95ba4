"""The one exception to "records never change": a row whose content must go, from everywhere."""

from collections.abc import Callable

from django.core.exceptions import ValidationError
from django.utils import timezone

from accounts.actor import Actor
from accounts.models import not_found
from accounts.roles import Role
from datasets.actions.working import editing, end
from datasets.models import Dataset, Row, Upload
from history.audit import record
from media.actions import releasing

# The apps above register here what they hold that stems from a row. Each is given the dataset and the scenario.
ERASERS: list[Callable[[Dataset, int], None]] = []


def erase_row(dataset: Dataset, scenario: int, *, actor: Actor) -> None:
    """Each version keeps an empty row in its place, so that positions, counts and verdicts stay as they were."""
    with editing(dataset, actor, Role.ADMIN, archived_too=True), releasing(dataset.project_id):
        states = list(Row.objects.filter(dataset=dataset, scenario=scenario))
        if not states:
            raise ValidationError({"id": not_found(f"{dataset} has never had a row {scenario}.")})
        for erase in ERASERS:
            erase(dataset, scenario)
        for row in states:
            Row.objects.filter(pk=row.pk).update(
                values=dict.fromkeys(row.values, ""),
                tags=[],
                erased_at=timezone.now(),
                **dict.fromkeys(["expected", "origin", "proposal", "proposal_origin"]),
            )
        end(dataset, [row.pk for row in states if row.valid_to is None])
        # A file that waits in the preview may hold the row, and a failed one may quote it.
        idle = Upload.objects.filter(project=dataset.project, name=dataset.name)
        idle.exclude(status=Upload.Status.IMPORTING).delete()
        record(actor, "dataset.row_erased", dataset, row=scenario)
