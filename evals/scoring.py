"""A scorer as a request spells it, resolved into all that is needed to run it."""

from collections.abc import Collection
from dataclasses import dataclass
from typing import Any, Protocol

from django.core.exceptions import ValidationError
from pydantic import Field

from accounts.models import Project
from evals.checks import Check
from evals.checks.judge import Judge
from evals.graph import Graph, check_of, fingerprint_of, graph_of, providers_of, read_check
from evals.mapping import complete, default_source, fields_in
from evals.models import Eval, EvalVersion
from evals.options import Options
from providers.models import Provider

__all__ = ["DEFAULT_THRESHOLD", "Scoring", "providers_of", "resolve", "spec_of"]

DEFAULT_THRESHOLD = 0.7
EXTRACTIONS = ("extract", "extract_expected")


@dataclass(frozen=True)
class Scoring:
    name: str
    version: EvalVersion | None  # None for a check that was never saved by name
    graph: Graph
    mapping: dict[str, str]
    threshold: float
    required: bool
    fingerprint: str  # of all that decides a result: graph, mapping and threshold
    judge: str  # the model that judges, if one does
    reads: list[str]  # the names of the row's columns that it reads
    reads_expected: bool


class Pinned(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def version(self) -> EvalVersion | None: ...
    @property
    def graph(self) -> Any: ...
    @property
    def mapping(self) -> Any: ...
    @property
    def threshold(self) -> float: ...
    @property
    def required(self) -> bool: ...


class Use(Options):
    """What any scorer takes, be it a check or a saved eval."""

    name: str = Field("", max_length=120)
    threshold: float = Field(DEFAULT_THRESHOLD, ge=0, le=1)
    required: bool = True
    mapping: dict[str, str] = {}


class Reference(Options):
    eval: str
    version: int | None = Field(None, ge=1)


def resolve(project: Project, spec: Any, fields: Collection[str] | None) -> Scoring:
    """`fields` are the names that `Subject.fields` may have, or None if they are not known yet."""
    if not isinstance(spec, dict) or ("eval" in spec) == ("check" in spec):
        raise ValidationError({"check": "A scorer is an object with either “check” or “eval”."})
    options = dict(spec)
    given = {name: options.pop(name) for name in Use.model_fields if name in options}
    use = Use.read(given)
    if "eval" in spec:
        version, check = _saved(project, options)
        name, mapping = version.eval.name, version.defaults["mapping"] | use.mapping
        use = Use.read(version.defaults | use.model_dump(exclude_unset=True))
    else:
        version, check = None, _with_provider_id(project, read_check(options.pop("check"), options))
        name, mapping = check.title, use.mapping
    graph = graph_of(check)
    mapping = complete(mapping, check.inputs, fields)
    return Scoring(
        name=use.name.strip() or name,
        version=version,
        graph=graph,
        mapping=mapping,
        threshold=use.threshold,
        required=use.required,
        fingerprint=fingerprint_of(graph, mapping, use.threshold),
        judge=check.model if isinstance(check, Judge) else "",
        reads=fields_in(mapping),
        reads_expected="expected" in mapping.values(),
    )


def spec_of(scorer: Pinned) -> dict[str, Any]:
    """The spec that resolves to this scorer again. It leaves out a name and sources that would be chosen anyway."""
    check = check_of(scorer.graph)
    options = check.model_dump(exclude_none=True)
    if version := scorer.version:
        saved = version.step
        spec = {"eval": str(version.eval_id), "version": version.number}
        spec |= {name: options[name] for name in EXTRACTIONS if getattr(check, name) != getattr(saved, name)}
        name, usual = version.eval.name, version.defaults["mapping"]
    else:
        spec, name, usual = {"check": check.kind, **options}, check.title, {}
    if scorer.name != name:
        spec["name"] = scorer.name
    if mapping := {key: to for key, to in scorer.mapping.items() if to != usual.get(key, default_source(key))}:
        spec["mapping"] = mapping
    return spec | {"threshold": scorer.threshold, "required": scorer.required}


def _saved(project: Project, options: dict[str, Any]) -> tuple[EvalVersion, Check]:
    extractions = {name: options.pop(name) for name in EXTRACTIONS if name in options}
    reference = Reference.read(options)
    saved = Eval.find(project, reference.eval, "eval")
    if saved.inapplicable:
        raise ValidationError({"eval": f"“{saved.name}” cannot score an experiment. {saved.inapplicable}"})
    version = saved.version(reference.version)
    check = version.step
    return version, _with_provider_id(project, check.read(check.model_dump() | extractions))


def _with_provider_id(project: Project, check: Check) -> Check:
    """A graph names its provider by id, which a rename does not change."""
    if not isinstance(check, Judge):
        return check
    return check.model_copy(update={"provider": str(Provider.find(project, check.provider, "provider").pk)})
