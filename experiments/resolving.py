"""From the names in a spec to columns and scorers, checked against a dataset's fields and not yet saved."""

from collections.abc import Iterable, Sequence
from typing import Any

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Table
from datasets.values import ROW_PARAMS
from evals import reach, scoring
from evals.graph import fingerprint_of, nodes_of
from evals.mapping import FIELD
from evals.options import within
from experiments.models import Column, Scorer
from experiments.naming import column_labels
from experiments.requests import CONVERSATION
from experiments.spec import ColumnSpec, Grading, Spec
from history.fingerprint import fingerprint
from prompts.models import Prompt, PromptVersion
from providers.chat import Params
from providers.formats import check_carried
from providers.models import Provider
from providers.params import check_params


def base_key(grading: Grading, table: Table) -> str:
    """The key of the field that stands in for Expected, or "" if none does."""
    return _keys([grading.base_column], table, "base_column")[0] if grading.base_column else ""


def resolve_columns(project: Project, specs: Sequence[ColumnSpec], table: Table, base: str) -> list[Column]:
    columns = []
    for place, spec in enumerate(specs):
        with within(f"columns[{place}]"):
            columns.append(_column(project, spec, table, base))
    for place, (column, label) in enumerate(zip(columns, column_labels(columns), strict=True)):
        column.place, column.label = place, label
    return columns


def resolve_scorers(
    project: Project, grading: Grading, table: Table, base: str, metadata: Iterable[str] | None = ()
) -> list[Scorer]:
    """`metadata` names what ingested outputs carry, which scorers can read as they do a row's columns.

    It is None while that is not known.
    """
    specs: dict[str, dict[str, Any]] = {f"scorers[{index}]": spec for index, spec in enumerate(grading.scorers)}
    specs |= {f"evaluator_ids[{index}]": {"eval": name} for index, name in enumerate(grading.evaluator_ids)}
    if grading.judge:
        specs["judge"] = {"check": "judge", **grading.judge.model_dump(exclude_none=True)}
    keys = {field["name"]: field["key"] for field in table.fields}
    by_key = {FIELD + name: f"column:{key}" for name, key in keys.items()}  # so that a rename changes no fingerprint
    scorers: list[Scorer] = []
    for path, spec in specs.items():
        with within(path):
            resolved = scoring.resolve(project, spec, None if metadata is None else [*keys, *metadata])
        scorer = Scorer(place=len(scorers), **vars(resolved))
        scorer.fingerprint = fingerprint_of(
            nodes_of(scorer.graph), scorer.mapping, scorer.threshold, lambda source: by_key.get(source, source)
        )
        scorer.reads = [keys[name] for name in resolved.reads if name in keys]
        if base and scorer.reads_expected:
            scorer.reads, scorer.reads_expected = [*scorer.reads, base], False
            scorer.fingerprint = fingerprint([scorer.fingerprint, base])
        namesakes = sum(other.name.partition(" (")[0] == scorer.name for other in scorers)
        scorer.name += f" ({namesakes + 1})" if namesakes else ""
        scorers.append(scorer)
    return scorers


def resolve_agreement(project: Project, spec: Spec) -> dict[str, Any]:
    if (rule := spec.agreement) is None:
        return {}
    if len(spec.columns) < 2:
        raise ValidationError({"agreement": "It takes at least two columns to agree."})
    if rule.provider and not rule.model:
        raise ValidationError({"agreement.model": "Name the judge's model."})
    provider = rule.provider and str(Provider.find(project, rule.provider, "agreement.provider").pk)
    return rule.model_dump() | {"provider": provider}


def agreement_judge(rule: dict[str, Any], first: Column) -> tuple[str, str]:
    """Its provider's id, and its model."""
    return rule["provider"] or str(first.provider_id), rule["model"] or first.model


def require_tools(columns: Sequence[Column], scorers: Sequence[Scorer], table: Table) -> None:
    """An eval of tool calls would judge every answer on calls that no model was able to make."""
    brought = table.by_name({key: key for column in columns for key in column.reads if key not in column.asks})
    if columns and "tools" not in brought and not any(column.params.get("tools") for column in columns):
        for scorer in scorers:
            if reach.reads_tool_calls(scorer.graph, scorer.mapping):
                problem = f"“{scorer.name}” reads tool calls, and no column offers its model any tools."
                raise ValidationError({f"scorers[{scorer.place}]": problem})


def prompt_version(project: Project, name: str, number: int | None) -> PromptVersion | None:
    if number and not name:
        raise ValidationError({"version": "A version needs a prompt."})
    return Prompt.find(project, name, "prompt").version(number) if name else None


def _column(project: Project, spec: ColumnSpec, table: Table, base: str) -> Column:
    provider = Provider.find(project, spec.provider, "provider")
    version = prompt_version(project, spec.prompt, spec.version)
    model = spec.model or (version.model if version else "")
    if not model:
        raise ValidationError({"model": "Name a model."})
    with within("params"):
        params = check_params((version.params if version else {}) | spec.params)
        check_carried(provider, params)
    if version and spec.inputs:
        raise ValidationError({"inputs": "A prompt's variables decide what is sent, so leave this out."})
    reads = _variables(version, table) if version else _raw_inputs(spec.inputs, table, base, params)
    if base in reads:
        raise ValidationError("This would send the base column, which holds the answers, to the model.")
    return Column(
        provider=provider, model=model, prompt_version=version, params=params, inputs=spec.inputs, reads=reads
    )


def _variables(version: PromptVersion, table: Table) -> list[str]:
    known = [field["name"] for field in table.fields]
    if missing := [f"{{{{{name}}}}}" for name in version.variables if name not in known]:
        raise ValidationError(
            {
                "prompt": f"{version} uses {_listed(missing)}, but the dataset's columns are {_listed(known)}. "
                "Expected is never sent to a model."
            }
        )
    return _keys(version.variables, table, "prompt")


def _raw_inputs(named: list[str], table: Table, base: str, params: Params) -> list[str]:
    inputs = [field["name"] for field in table.fields if field["role"] == "input" and field["key"] != base]
    if named or len(inputs) == 1:
        return _keys(named or inputs, table, "inputs")
    if CONVERSATION in inputs:
        brought = [name for name in ROW_PARAMS if name in inputs and name not in params]
        return _keys([CONVERSATION, *brought], table, "inputs")
    message = f"Choose a prompt, or name the columns to send (of {_listed(inputs)}): some may give the answer away."
    raise ValidationError({"inputs": message if inputs else "The dataset has no input column to send."})


def _keys(names: list[str], table: Table, blamed: str) -> list[str]:
    keys = {field["name"]: field["key"] for field in table.fields}
    if unknown := [name for name in names if name not in keys]:
        raise ValidationError({blamed: f"The dataset has no column {_listed(unknown)}. It has {_listed(keys)}."})
    return [keys[name] for name in names]


def _listed(names: Iterable[str]) -> str:
    return ", ".join(names) or "none"
