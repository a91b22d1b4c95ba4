"""From the names in a spec to columns and scorers, checked against a dataset's fields and not yet saved."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError

from accounts.models import Project
from datasets.models import Table
from evals import reach, scoring
from evals.checks.base import TEXT
from evals.graph import fingerprint_of, nodes_of
from evals.mapping import FIELD
from experiments.columns import ANSWERERS, answerer_of
from experiments.columns.fields import keys_of, listed
from experiments.models import Column, Experiment, Scorer
from experiments.naming import column_labels, free_name
from experiments.spec import MAX_CELLS, ColumnSpec, Grading, Spec
from history.fingerprint import fingerprint
from history.validating import within
from media.references import AUDIO, IMAGE, NOUNS
from providers.models import Provider

ANSWERS: dict[str, str] = {Column.Kind.TTS: AUDIO, Column.Kind.IMAGE: IMAGE}  # where they are not text


class Run(NamedTuple):
    base: str
    columns: list[Column]
    scorers: list[Scorer]
    agreement: dict[str, Any]
    rows: int


def resolve_run(project: Project, spec: Spec, table: Table) -> Run:
    """All that a launch and its preview share."""
    base = base_key(spec, table)
    columns = resolve_columns(project, spec.type, spec.columns, table, base)
    scorers = resolve_scorers(project, spec, table, base)
    require_scorable(columns, scorers, table)
    rows = rows_to_run(table, spec.limit)
    require_room(rows * spec.repetitions * len(columns), "limit")
    return Run(base, columns, scorers, _agreement(project, spec), rows)


def rows_to_run(table: Table, limit: int | None) -> int:
    if not table.row_count:
        raise ValidationError({"dataset": "The dataset has no rows."})
    return min(table.row_count, limit or table.row_count)


def require_room(cells: int, blamed: str) -> None:
    if cells > MAX_CELLS:
        raise ValidationError({blamed: f"This would be {cells:,} cells, and a run may have {MAX_CELLS:,}."})


def base_key(grading: Grading, table: Table) -> str:
    """The key of the field that stands in for Expected, or "" if none does."""
    return keys_of([grading.base_column], table, "base_column")[0] if grading.base_column else ""


def resolve_columns(project: Project, type_: str, specs: Sequence[ColumnSpec], table: Table, base: str) -> list[Column]:
    columns = []
    for place, spec in enumerate(specs):
        with within(f"columns[{place}]"):
            columns.append(_column(project, type_, spec, table, base))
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
        scorer.name = free_name(scorer.name, [other.name for other in scorers])
        scorers.append(scorer)
    return scorers


def require_scorable(columns: Sequence[Column], scorers: Sequence[Scorer], table: Table) -> None:
    """Refuse a scorer that could only skip every answer, or judge it on calls that no model was able to make."""
    if not columns:
        return
    answers, tools = ANSWERS.get(columns[0].kind, TEXT), any(answerer_of(one, table).offers_tools for one in columns)
    for scorer in scorers:
        problem = ""
        for node in nodes_of(scorer.graph):
            if node.sources(scorer.mapping).get("output") == "output" and answers not in node.step.takes:
                wanted = " or ".join(NOUNS.get(kind, TEXT) for kind in node.step.takes)
                problem = f"scores {wanted}, and each answer here is {NOUNS.get(answers, TEXT)}"
        if not tools and reach.reads_tool_calls(scorer.graph, scorer.mapping):
            problem = "reads tool calls, and no column offers its model any tools"
        if problem:
            raise ValidationError({f"scorers[{scorer.place}]": f"“{scorer.name}” {problem}."})


def _column(project: Project, type_: str, spec: ColumnSpec, table: Table, base: str) -> Column:
    kind = type_
    if type_ == Experiment.Type.LLM and (spec.agent or spec.service):
        kind = Column.Kind.AGENT if spec.agent else Column.Kind.SERVICE
    answerer = ANSWERERS[kind]
    for name, value in spec:
        if value and name not in answerer.takes:
            raise ValidationError({name: f"{answerer.noun} has no “{name}”. It takes {listed(answerer.takes)}."})
    column = answerer.resolve(project, spec, table, base)
    column.kind = kind
    if base in column.reads:
        raise ValidationError("This would send the base column, which holds the answers, to the model.")
    return column


def _agreement(project: Project, spec: Spec) -> dict[str, Any]:
    if (rule := spec.agreement) is None:
        return {}
    if spec.type in ANSWERS:
        raise ValidationError({"agreement": "Only answers in text can agree."})
    if len(spec.columns) < 2:
        raise ValidationError({"agreement": "It takes at least two columns to agree."})
    if rule.match == "judge" and not rule.provider and not (spec.type == "llm" and spec.columns[0].provider):
        raise ValidationError({"agreement.provider": "Name a judge, as the first column is not a chat model."})
    if rule.provider and not rule.model:
        raise ValidationError({"agreement.model": "Name the judge's model."})
    provider = rule.provider and str(Provider.find(project, rule.provider, "agreement.provider").pk)
    return rule.model_dump() | {"provider": provider}
