"""The spec that the form opens with."""

from typing import Any, TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet
from django.http import Http404, QueryDict
from django.shortcuts import get_object_or_404

from agents.models import AgentVersion
from datasets.models import Dataset, Row, Table
from datasets.values import has_calls
from evals.checks.base import is_blank
from evals.checks.figures import Reported
from evals.scoring import spec_of
from experiments.changes import editable_spec
from experiments.models import Column, Experiment
from experiments.models.experiment import comparable_types
from experiments.preview import SAMPLE_ROWS
from experiments.spec import ERROR_RATES
from experiments.views.setup.shelf import Shelf
from media.references import AUDIO
from prompts.models import PromptVersion

M = TypeVar("M", bound=Model)
MEDIA_SCORERS = {"tts": ("transcribed_back", "stt"), "image": ("vision_judge", "llm")}  # each with its type of model


def asked_for(records: QuerySet[M], reference: str, field: str = "pk") -> M:
    try:
        return get_object_or_404(records, **{field: UUID(reference)})
    except ValueError:
        raise Http404 from None


def fresh_spec(query: QueryDict, datasets: list[Dataset], shelf: Shelf, *, only_llm: bool = False) -> dict[str, Any]:
    """What the address asks for, and for the rest what the team used last."""
    version, agent = asked_version(query, shelf), _asked(AgentVersion, "agent", query, shelf)
    if "dataset" in query:
        dataset = asked_for(Dataset.objects.filter(pk__in=[one.pk for one in datasets]), query.get("dataset", ""))
    else:
        dataset = _likely_dataset(datasets, version or agent)
    service = query.get("service") if query.get("service") in shelf.services else None
    type_ = "llm" if only_llm or version or agent or service or not shelf.providers else _likely_type(dataset)
    if agent:
        column = {"agent": str(agent.agent_id), "version": agent.number}
    else:
        column = {"service": service} if service else first_column(type_, dataset, shelf)
    if version and shelf.providers:
        column |= {"prompt": str(version.prompt_id), "version": version.number}
        column["model"] = version.model or column["model"]
    scorers = first_scorers(type_, dataset, shelf)
    return {"dataset": str(dataset.pk), "type": type_, "columns": [column], "scorers": scorers}


def first_column(kind: str, table: Table, shelf: Shelf) -> dict[str, Any]:
    """The spec that a new column of this kind starts from."""
    if kind == "agent":
        (agent, _), numbers = next(iter(shelf.agents.items()))
        return {"agent": agent, "version": numbers[0]}
    if kind == "service" or not shelf.providers:
        return {"service": next(iter(shelf.services))}
    column = usual_model(shelf, kind)
    texts = [field["name"] for field in table.fields if field["role"] == "input" and "media" not in field]
    if kind in ("tts", "image") and texts:
        column["instructions"] = f"{{{{{texts[0]}}}}}"
    return column


def first_scorers(type_: str, dataset: Dataset, shelf: Shelf) -> list[dict[str, Any]]:
    """Those of the dataset's last run of this type, else what suits the type and the labels."""
    runs = Experiment.objects.whole().filter(dataset=dataset, type__in=comparable_types(type_))
    if last := runs.order_by("-number").first():
        return _reusable_scorers(last)
    if type_ == "stt":
        return ERROR_RATES
    if type_ in MEDIA_SCORERS:
        check, model_type = MEDIA_SCORERS[type_]
        return [{"check": check} | usual_model(shelf, model_type)] if shelf.providers else []
    labels = _some_expected(dataset)
    if any(map(has_calls, labels)):
        return [{"check": "tool_name"}, {"check": "tool_arguments"}]
    return [] if all(map(is_blank, labels)) else [{"check": "exact_match"}]


def _likely_dataset(datasets: list[Dataset], version: PromptVersion | AgentVersion | None) -> Dataset:
    """Of those that have its variables, the one on which the prompt last ran, else the newest."""
    wanted, last = set(version.variables if version else []), None
    if isinstance(version, PromptVersion):
        ran = Column.objects.filter(prompt_version__prompt=version.prompt_id).order_by("experiment__created_at")
        last = ran.values_list("experiment__dataset", flat=True).last()
    return max(
        datasets, key=lambda one: (wanted <= {field["name"] for field in one.fields}, one.pk == last, one.created_at)
    )


def _likely_type(dataset: Dataset) -> str:
    if last := dataset.experiments.exclude(type=Experiment.Type.EXTERNAL).order_by("number").last():
        return last.type
    return "stt" if any(field.get("media") == AUDIO for field in dataset.fields) else "llm"


def edit_spec(experiment: Experiment) -> dict[str, Any]:
    """A parameter that a column has from its prompt is left to the prompt, so that it changes with the version."""
    spec = editable_spec(experiment.current)
    for given, column in zip(spec["columns"], experiment.current.columns, strict=False):
        inherited = column.prompt_version.params if column.prompt_version else {}
        if inherited:
            given["params"] = {name: value for name, value in given["params"].items() if inherited.get(name) != value}
    return spec | {"type": experiment.type}


def with_contains(spec: dict[str, Any]) -> dict[str, Any]:
    """Contains in the place of Exact match."""
    looser = {"check": "contains", "ignore_case": True}
    return spec | {"scorers": [one | looser if one.get("check") == "exact_match" else one for one in spec["scorers"]]}


def repeat_spec(source: Experiment, shelf: Shelf) -> tuple[dict[str, Any], list[str]]:
    """A run's set-up with each prompt and agent at its latest version, and which ones that moved."""
    spec, moved = edit_spec(source), {}
    columns: list[dict[str, Any]] = []
    for given, column in zip(spec["columns"], source.current.columns, strict=False):
        if (old := column.prompt_version) and (latest := old.prompt.version()) != old:
            moved[f"{old.prompt.name} moves from v{old.number} to v{latest.number}"] = True
            given["version"] = latest.number
            if column.model == old.model:
                given["model"] = latest.model or column.model
        if (pinned := column.agent_version) and (newest := pinned.agent.version()) != pinned:
            moved[f"{pinned.agent.name} moves from v{pinned.number} to v{newest.number}"] = True
            given["version"] = newest.number
        if given not in columns:  # two versions of one prompt have become the same column
            columns.append(given)
    has_pin = source.dataset.experiments.filter(pinned=True).exists()
    return spec | {
        "dataset": str(source.dataset_id),
        "baseline": "" if has_pin or source.status != "completed" else str(source.pk),
        "type": "llm" if source.external else source.type,
        "columns": columns or [first_column("llm", source.dataset, shelf)],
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


def asked_version(query: QueryDict, shelf: Shelf) -> PromptVersion | None:
    return _asked(PromptVersion, "prompt", query, shelf)


def _asked(model: type[M], owner: str, query: QueryDict, shelf: Shelf) -> M | None:
    """The version, of a prompt or an agent, that the address names."""
    if owner not in query:
        return None
    versions = model._default_manager.filter(**{f"{owner}__project": shelf.project})
    number = query.get("version", "")[:9]
    latest = versions.order_by(f"{owner}_id", "-number").distinct(f"{owner}_id")
    return asked_for(versions.filter(number=number) if number.isdecimal() else latest, query.get(owner, ""), owner)


def usual_model(shelf: Shelf, model_type: str = "llm") -> dict[str, Any]:
    used = Column.objects.filter(provider__in=shelf.providers.values(), kind=model_type)
    if last := used.order_by("-experiment__created_at", "place").first():
        return {"provider": str(last.provider_id), "model": last.model}
    provider = max(shelf.providers, key=lambda one: bool(shelf.models_of(one, model_type)))
    models = shelf.models_of(provider, model_type)
    return {"provider": provider, "model": models[0] if len(models) == 1 else ""}


def _reusable_scorers(experiment: Experiment) -> list[dict[str, Any]]:
    """A model reports no scores of its own."""
    scorers = experiment.current.scorers
    return [spec_of(scorer) for scorer in scorers if scorer.graph["steps"][0]["kind"] != Reported.kind]
