"""A scorer as a request spells it, resolved into all that is needed to run it."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Annotated, Any, Protocol

from django.core.exceptions import ValidationError
from pydantic import ConfigDict, Field

from accounts.models import Project
from evals.checks import CHECKS
from evals.checks.base import DEFAULT_THRESHOLD, ModelCheck, Step
from evals.checks.judge import Judge
from evals.graph import Graph, Node, fingerprint_of, graph_of, nodes_of, read_check, read_graph, route_problems
from evals.mapping import complete, default_source, fields_in
from evals.models import Eval, EvalVersion
from evals.reach import inputs_of, sources_of
from history.validating import Described, StrictShape, within
from providers.formats import check_carried
from providers.models import Provider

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
    judge: str  # the models that judge, if any do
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


class Use(StrictShape):
    """What any scorer takes, be it a check or a saved eval."""

    name: str = Field("", max_length=120)
    threshold: float | None = Field(None, ge=0, le=1)
    required: bool = True
    mapping: dict[str, str] = {}


class Reference(StrictShape):
    eval: str
    version: int | None = Field(None, ge=1)


class SavedScorer(Use, Reference):
    """A saved eval: by default the version in production, or else the latest."""


class CheckScorer(Use):
    """A check, with its own options beside these. `GET /scorers` gives each check's."""

    model_config = ConfigDict(extra="allow")
    check: str = Field(json_schema_extra={"enum": [*CHECKS]})


Scorer = Annotated[dict[str, Any], Described(CheckScorer | SavedScorer)]


def resolve(project: Project, spec: Any, fields: Collection[str] | None, *, on_traces: bool = False) -> Scoring:
    """`fields` are the names that `Subject.fields` may have, or None if they are not known yet.

    An eval that cannot score an experiment is refused, unless it is to run `on_traces`.
    """
    if not isinstance(spec, dict) or ("eval" in spec) == ("check" in spec):
        raise ValidationError({"check": "A scorer is an object with either “check” or “eval”."})
    options = dict(spec)
    use = Use.read({name: options.pop(name) for name in Use.model_fields if name in options})
    if "check" in spec:
        node = Node("check", _with_provider_id(project, read_check(options.pop("check"), options)))
        if problems := route_problems([node]):
            raise ValidationError({"choices": problems[0].message})
        return _scoring([node], use, fields, node.step.title)
    version, nodes = _saved(project, options)
    if version.inapplicable and not on_traces:
        raise ValidationError({"eval": f"“{version.eval}” cannot score an experiment. {version.inapplicable}"})
    mapping = version.defaults["mapping"] | use.mapping
    use = Use.read(version.defaults | use.model_dump(exclude_unset=True) | {"mapping": mapping})
    return _scoring(nodes, use, fields, version.eval.name, version)


def resolve_graph(project: Project, graph: Any) -> Scoring:
    """A graph as a request or the editor gives it. A lone step's threshold and mapping become the eval's own."""
    nodes, required = read_graph(graph)
    for index, node in enumerate(nodes):
        with within(f"steps[{index}]"):
            nodes[index] = replace(node, step=_with_provider_id(project, node.step))
    first, use = nodes[0], Use(required=required)
    if len(nodes) == 1:
        use = Use(threshold=first.threshold, mapping=first.mapping, required=required)
        nodes = [replace(first, threshold=None, mapping={})]
    return _scoring(nodes, use, None, first.title)


def drawing_of(version: EvalVersion) -> Graph:
    """The graph that `resolve_graph` turns into this version again."""
    nodes, defaults = version.nodes, version.defaults
    if len(nodes) == 1:
        threshold = defaults["threshold"] if nodes[0].step.graded else None
        nodes = [replace(nodes[0], threshold=threshold, mapping=defaults["mapping"])]
    return graph_of(*nodes) | {"required": defaults["required"]}


def spec_of(scorer: Pinned) -> dict[str, Any]:
    """The spec that resolves to this scorer again. It leaves out a name and sources that would be chosen anyway."""
    check = nodes_of(scorer.graph)[0].step
    options = check.model_dump(exclude_none=True)
    if version := scorer.version:
        saved = version.step.model_dump(exclude_none=True)
        spec = {"eval": str(version.eval_id), "version": version.number}
        spec |= {name: options[name] for name in EXTRACTIONS if options.get(name) != saved.get(name)}
        name, usual = version.eval.name, version.defaults["mapping"]
    else:
        spec, name, usual = {"check": check.kind, **options}, check.title, {}
    if scorer.name != name:
        spec["name"] = scorer.name
    if mapping := {key: to for key, to in scorer.mapping.items() if to != usual.get(key, default_source(key))}:
        spec["mapping"] = mapping
    return spec | {"threshold": scorer.threshold, "required": scorer.required}


def _scoring(
    nodes: list[Node], use: Use, fields: Collection[str] | None, name: str, version: EvalVersion | None = None
) -> Scoring:
    usual = nodes[0].step.usual_threshold if len(nodes) == 1 else DEFAULT_THRESHOLD
    threshold = usual if use.threshold is None else use.threshold
    if len(nodes) > 1 and threshold != usual:
        raise ValidationError({"threshold": "This eval's own steps decide its verdict. Set their thresholds in it."})
    graph, inputs = graph_of(*nodes), inputs_of(nodes)
    # Where a Python default or a Filter allows for a missing column, the dataset need not have it.
    spare = [name for name in inputs if all(name in n.step.optional_inputs for n in nodes if name in n.step.inputs)]
    mapping = complete(use.mapping, inputs, None if fields is None else [*fields, *spare])
    sources, reads_all = sources_of(nodes, mapping), any("fields" in node.step.facts for node in nodes)
    return Scoring(
        name=use.name.strip() or name,
        version=version,
        graph=graph,
        mapping=mapping,
        threshold=threshold,
        required=use.required,
        fingerprint=fingerprint_of(nodes, mapping, threshold),
        judge=", ".join(dict.fromkeys(node.step.model for node in nodes if isinstance(node.step, Judge))),
        reads=list(fields) if fields and reads_all else fields_in(sources),
        reads_expected="expected" in sources,
    )


def _saved(project: Project, options: dict[str, Any]) -> tuple[EvalVersion, list[Node]]:
    extractions = {name: options.pop(name) for name in EXTRACTIONS if name in options}
    reference = Reference.read(options)
    saved = Eval.find(project, reference.eval, "eval")
    version = saved.version(reference.version)
    first, *others = version.nodes
    if others and any(extractions.values()):
        raise ValidationError({next(iter(extractions)): "This eval has several steps. Set this on one of them."})
    nodes = [replace(first, step=first.step.read(first.step.model_dump() | extractions)), *others]
    return version, [replace(node, step=_with_provider_id(project, node.step)) for node in nodes]


def _with_provider_id(project: Project, step: Step) -> Step:
    """A graph names its provider by id, which a rename does not change."""
    if not isinstance(step, ModelCheck):
        return step
    provider = Provider.find(project, step.provider, "provider")
    with within("params"):
        check_carried(provider, step.params, step.model_type)
    return step.model_copy(update={"provider": str(provider.pk)})
