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
from media.actions import release
from media.uses import named_by

# The apps above register here what they hold that stems from a row. Each is given the dataset and the scenario, and
# returns the digests of any files that it named.
ERASERS: list[Callable[[Dataset, int], set[str] | None]] = []


def erase_row(dataset: Dataset, scenario: int, *, actor: Actor) -> None:
    """Each version keeps an empty row in its place, so that positions, counts and verdicts stay as they were."""
    with editing(dataset, actor, Role.ADMIN, archived_too=True):
        states = Row.objects.filter(dataset=dataset, scenario=scenario)
        if not states:
            raise ValidationError({"id": not_found(f"{dataset} has never had a row {scenario}.")})
        files = named_by(states)
        for erase in ERASERS:
            files |= erase(dataset, scenario) or set()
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
        release(dataset.project_id, files)
        record(actor, "dataset.row_erased", dataset, row=scenario)
