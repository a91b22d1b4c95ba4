from accounts.models import Project
from datasets.values import as_label
from experiments.models import Cell, Experiment
from traces.candidates import Candidate


def from_cells(project: Project, ids: list[int]) -> list[Candidate]:
    """Each cell's row as the experiment saw it, with the cell's answer, ready to join a dataset."""
    cells = Cell.objects.filter(column__experiment__project=project, pk__in=ids).select_related("row", "column")
    found = list(cells.order_by("position", "pk"))
    experiments = Experiment.objects.select_related("snapshot").in_bulk({cell.column.experiment_id for cell in found})
    candidates = []
    for cell in found:
        experiment = experiments[cell.column.experiment_id]
        values = experiment.snapshot.by_name(cell.row.values)
        inputs = [field["name"] for field in experiment.snapshot.fields if field["role"] == "input"]
        calls = cell.column.final_calls(cell.tool_calls) and {
            "content": cell.output or None,
            "tool_calls": cell.tool_calls,
        }
        candidates.append(
            Candidate(
                label=f"Row {cell.position + 1} of the experiment “{experiment.name}”",
                path=f"experiments/{experiment.pk}/cells/{cell.pk}/",
                inputs={name: values[name] for name in inputs if name in values},
                output=calls or as_label(cell.output),
                expected=cell.row.expected,
                metadata={name: value for name, value in values.items() if name not in inputs},
            )
        )
    return candidates
