"""What can become a dataset's row, and how it fits the columns that the dataset has."""

from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Dataset
from datasets.values import answer_in, as_label, is_chat
from traces.listing import light
from traces.spans import Kind, Level
from traces.targets import targets
from traces.text import gist

MESSAGES = "messages"


@dataclass(frozen=True)
class Candidate:
    label: str
    path: str  # of its page, within the project
    inputs: dict[str, Any]
    output: Any
    expected: Any = None
    metadata: dict[str, Any] = field(default_factory=dict)


def from_traffic(project: Project, level: Level, ids: list[int]) -> list[Candidate]:
    """Oldest first."""
    items = list(light(level).filter(project=project, pk__in=ids).order_by("started_at", "pk"))
    found = targets(level, [item.pk for item in items])
    candidates = []
    for item in items:
        item.project, target = project, found[item.pk]
        output = target.output
        if is_chat(output):
            output = answer_in(output[-1])
        elif level == Level.SPAN and item.kind != Kind.TOOL and target.tool_calls:
            output = {"content": output, "tool_calls": target.tool_calls}
        path = item.get_absolute_url().removeprefix(project.get_absolute_url())
        candidates.append(Candidate(f"{level.label} “{item}”", path, _by_name(target.input), as_label(output)))
    return candidates


def _by_name(given: Any) -> dict[str, Any]:
    if isinstance(given, dict):
        return {name.strip() or "input": value for name, value in given.items()}
    return {} if as_label(given) is None else {MESSAGES if is_chat(given) else "input": given}


def fitted(candidate: Candidate, dataset: Dataset, columns: list[str]) -> dict[str, Any]:
    """Its inputs under the names of `columns`, which are the dataset's inputs. A lone input fits a lone column."""
    inputs = candidate.inputs
    if not columns or set(inputs) & set(columns) == set(columns):
        return inputs
    if len(columns) == len(inputs) == 1:
        [column], [value] = columns, inputs.values()
        if column == MESSAGES:
            return {column: value if is_chat(value) else [{"role": "user", "content": gist(value, "user")}]}
        return {column: gist(value, "user") if is_chat(value) else value}
    missing = next(column for column in columns if column not in inputs)
    problem = f"{candidate.label} has nothing for the column “{missing}” of “{dataset}”."
    raise ValidationError({"dataset": f"{problem} It has {', '.join(inputs)[:200]}. Add it to a new dataset instead."})
