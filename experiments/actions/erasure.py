"""What experiments hold that stems from an erased row. Statuses and scores stay, so no verdict changes."""

from django.core.exceptions import ValidationError
from django.db.models import OuterRef

from datasets.actions.erasure import ERASERS
from datasets.models import Dataset
from experiments.models import Cell, Comment, Consensus, Judging, Revision
from jobs.models import ACTIVE, Job
from media.uses import named_by
from traces.actions.upkeep import delete_trials

ERASED = "Erased."


@ERASERS.append
def _erase_results(dataset: Dataset, scenario: int) -> set[str]:
    list(dataset.experiments.select_for_update(no_key=True).values_list("pk"))  # or a rerun could copy the answers
    judgings = Judging.objects.filter(comparison__revision__experiment__dataset=dataset).select_related("comparison")
    revisions = Revision.objects.filter(experiment__dataset=dataset)
    if revisions.filter(job__status__in=ACTIVE).exists() or judgings.filter(job__status__in=ACTIVE).exists():
        raise ValidationError("A run on this dataset could still write the row's answers. Stop it, or wait for it.")

    cells = list(Cell.objects.filter(column__experiment__dataset=dataset, scenario=scenario))
    files = named_by(Cell.objects.filter(pk__in=[cell.pk for cell in cells]))
    delete_trials(dataset.project_id, [trace for cell in cells if (trace := cell.extras.get("agent_run_id"))])
    Comment.objects.filter(cell__in=cells).update(text=ERASED)
    voted = Cell.objects.filter(pk__in=[cell.pk for cell in cells], column__experiment=OuterRef("experiment"))
    failed = Consensus.objects.filter(experiment__dataset=dataset).exclude(error="")
    failed.filter(position__in=voted.values("position")).update(error=ERASED)
    for judging in judgings:
        lines = (judging.comparison.lines["scenario"] == scenario).nonzero()[0].tolist()
        judging.preferences.filter(line__in=lines).update(reasons=[ERASED])
    # A provider's message may quote the request, and tallies keep the first few.
    if errors := {cell.error for cell in cells} - {""}:
        Job.objects.filter(revision__in=revisions, error__in=errors).update(error=ERASED)
        for revision in revisions:
            for tally in revision.tallies.values():
                if erased := sum(tally["errors"].pop(error, 0) for error in errors):
                    tally["errors"][ERASED] = erased + tally["errors"].get(ERASED, 0)
                    revision.save(update_fields=["tallies"])
    for cell in cells:
        cell.output, cell.tool_calls, cell.error = "", None, cell.error and ERASED
        # Where the user's own scorer failed, its message stands in place of the score.
        scores = {name: ERASED if isinstance(one, str) else one for name, one in cell.extras.get("scores", {}).items()}
        cell.extras = {"scores": scores} if scores else {}
        cell.notes = [{"reason": ERASED} for _ in cell.notes]
    Cell.objects.bulk_update(cells, ["output", "tool_calls", "error", "extras", "notes"])
    return files
