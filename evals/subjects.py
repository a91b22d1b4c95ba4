"""Traces and dataset rows, as what an eval is given."""

from typing import Any

from django.core.exceptions import ValidationError

from accounts.models import Project, not_found
from datasets.models import Dataset, Row
from evals.checks.base import alternatives, quote
from evals.results import Subject
from history.fields import as_text
from traces.filters import Filter
from traces.listing import Place, page_of
from traces.spans import Level
from traces.targets import Target, targets
from traces.text import gist


def subject_of(target: Target) -> Subject:
    return Subject(
        gist(target.output, "assistant"),
        target.input,
        target.fields.get("expected"),
        target.fields,
        target.tool_calls,
        cost=target.cost,
        latency_ms=target.latency_ms,
        tools=target.tools,
        recorded=target.output is not None or target.fields["status"] == "error",
    )


def recent(project: Project, level: str, search: str, count: int) -> list[Any]:
    """The newest spans, runs or conversations that have these words, or this id."""
    wanted = Filter.from_json({"level": level, "search": search}, "trace")
    return page_of(project, wanted, Place(), count).items


def subject_found(project: Project, level: str, search: str) -> Subject:
    for found in recent(project, level, search, 1):
        if target := targets(Level(level), [found.pk]).get(found.pk):
            return subject_of(target)
    raise ValidationError({"trace": not_found(f"No {level} matches {quote(search)}.")})


def subject_of_row(dataset: Dataset, row: Row, output: str | None) -> Subject:
    """A row has no answer. If none is given, its column "output" stands in, or else its Expected."""
    fields = dataset.by_name(row.values)
    if output is None:
        stand_in = fields.get("output", next(iter(alternatives(row.expected)), None))
        output = "" if stand_in is None else as_text(stand_in)
    given = dataset.by_name({key: row.values[key] for key in dataset.input_keys if key in row.values})
    return Subject(output, given, row.expected, fields)
