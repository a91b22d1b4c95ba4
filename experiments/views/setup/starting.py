"""The spec that the form opens with."""

from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import Http404, QueryDict
from django.shortcuts import get_object_or_404

from datasets.models import Dataset, Row
from datasets.values import has_calls
from evals.checks.base import is_blank
from evals.checks.figures import Reported
from evals.scoring import spec_of
from experiments.changes import editable_spec
from experiments.models import Column, Experiment
from experiments.preview import SAMPLE_ROWS
from experiments.views.setup.column_form import Shelf
from prompts.models import PromptVersion

M = TypeVar("M", bound=Model)


def asked_for(records: QuerySet[M], reference: str, field: str = "pk") -> M:
    try:
        return get_object_or_404(records, **{field: UUID(reference)})
    except ValueError:
        raise Http404 from None


def fresh_spec(query: QueryDict, datasets: list[Dataset], shelf: Shelf) -> dict[str, Any]:
    """What the address asks for, and for the rest what the team used last."""
    version = asked_version(query, shelf)
    if "dataset" in query:
        dataset = asked_for(Dataset.objects.filter(pk__in=[one.pk for one in datasets]), query.get("dataset", ""))
    else:
        wanted = set(version.variables if version else [])
        dataset = max(datasets, key=lambda one: (wanted <= {field["name"] for field in one.fields}, one.created_at))
    column = usual_model(shelf)
    if version:
        column |= {"prompt": str(version.prompt_id), "version": version.number}
        column["model"] = version.model or column["model"]
    if last := Experiment.objects.whole().filter(dataset=dataset).order_by("-number").first():
        scorers = _reusable_scorers(last)
    else:
        scorers = _first_scorers(dataset)
    return {"dataset": str(dataset.pk), "columns": [column], "scorers": scorers}


def edit_spec(experiment: Experiment) -> dict[str, Any]:
    """A parameter that a column has from its prompt is left to the prompt, so that it changes with the version."""
    spec = editable_spec(experiment.current)
    for given, column in zip(spec["columns"], experiment.current.columns, strict=False):
        inherited = column.prompt_version.params if column.prompt_version else {}
        given["params"] = {name: value for name, value in given["params"].items() if inherited.get(name) != value}
    return spec


def repeat_spec(source: Experiment, shelf: Shelf) -> tuple[dict[str, Any], list[str]]:
    """A run's set-up with each prompt at its latest version, and which prompts that moved."""
    spec, moved = edit_spec(source), {}
    columns: list[dict[str, Any]] = []
    for given, column in zip(spec["columns"], source.current.columns, strict=False):
        if (old := column.prompt_version) and (latest := old.prompt.version()) != old:
            moved[f"{old.prompt.name} moves from v{old.number} to v{latest.number}"] = True
            given["version"] = latest.number
            if column.model == old.model:
                given["model"] = latest.model or column.model
        if given not in columns:  # two versions of one prompt have become the same column
            columns.append(given)
    pinned = source.dataset.experiments.filter(pinned=True).exists()
    return spec | {
        "dataset": str(source.dataset_id),
        "baseline": "" if pinned or source.status != "completed" else str(source.pk),
        "columns": columns or [usual_model(shelf)],
        "scorers": _reusable_scorers(source),
        "repetitions": source.repetitions,
        "limit": source.row_count if source.row_count < source.snapshot.row_count else None,
        "early_stopping": source.early_stopping,
        "agreement": source.agreement,
    }, list(moved)


def has_expected(dataset: Dataset) -> bool:
    return not all(map(is_blank, _some_expected(dataset)))


def _some_expected(dataset: Dataset) -> list[Any]:
    rows = Row.objects.current().filter(dataset=dataset).order_by("rank")[:SAMPLE_ROWS]
    return list(rows.values_list("expected", flat=True))


def _first_scorers(dataset: Dataset) -> list[dict[str, Any]]:
    labels = _some_expected(dataset)
    if any(map(has_calls, labels)):
        return [{"check": "tool_name"}, {"check": "tool_arguments"}]
    return [] if all(map(is_blank, labels)) else [{"check": "exact_match"}]


def asked_version(query: QueryDict, shelf: Shelf) -> PromptVersion | None:
    if "prompt" not in query:
        return None
    versions = PromptVersion.objects.filter(prompt__project=shelf.project)
    number = query.get("version", "")[:9]
    chosen = (
        versions.filter(number=number)
        if number.isdecimal()
        else versions.order_by("prompt_id", "-number").distinct("prompt_id")
    )
    return asked_for(chosen, query.get("prompt", ""), "prompt")


def usual_model(shelf: Shelf) -> dict[str, Any]:
    used = Column.objects.filter(provider__in=shelf.providers.values()).order_by("-experiment__created_at", "place")
    if last := used.first():
        return {"provider": str(last.provider_id), "model": last.model}
    provider = next(iter(shelf.providers))
    models = shelf.models_of(provider)
    return {"provider": provider, "model": models[0] if len(models) == 1 else ""}


def _reusable_scorers(experiment: Experiment) -> list[dict[str, Any]]:
    """A model reports no scores of its own."""
    scorers = experiment.current.scorers
    return [spec_of(scorer) for scorer in scorers if scorer.graph["steps"][0]["kind"] != Reported.kind]
