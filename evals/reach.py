"""What a stored graph can call on and read. Every step of one can be reached, so no route need be followed."""

from collections.abc import Mapping, Sequence

from evals.checks.base import ModelCheck
from evals.checks.judge import Judge
from evals.graph import Graph, Node, nodes_of
from evals.mapping import FIELD
from evals.steps import KINDS, Review

TOOL_RESULTS = FIELD + "tool_results"


def judges_of(graph: Graph) -> list[Judge]:
    return [node.step for node in nodes_of(graph) if isinstance(node.step, Judge)]


def providers_of(graph: Graph) -> list[str]:
    """The ids of the providers that it calls."""
    return list(dict.fromkeys(node.step.provider for node in nodes_of(graph) if isinstance(node.step, ModelCheck)))


def reaches_judge(graph: Graph) -> bool:
    return any(issubclass(KINDS[step["kind"]], ModelCheck) for step in graph["steps"])


def reaches_person(graph: Graph) -> bool:
    return any(step["kind"] == Review.kind for step in graph["steps"])


def reads_tool_calls(graph: Graph, mapping: Mapping[str, str]) -> bool:
    return "tool_calls" in sources_of(nodes_of(graph), mapping)


def changed_judges(old: Graph, new: Graph) -> list[Node]:
    """The judge steps of `new` that ask something that no step of `old` asks. A new threshold asks nothing new."""
    asked = {(node.fingerprint, *sorted(node.mapping.items())) for node in nodes_of(old)}
    judges = [node for node in nodes_of(new) if isinstance(node.step, ModelCheck)]
    return [node for node in judges if (node.fingerprint, *sorted(node.mapping.items())) not in asked]


def lower_is_better(graph: Graph) -> bool:
    """Of the eval's score. A Verdict step turns a score the usual way round, so only a lone step's can be so."""
    first, *others = graph["steps"]
    return not others and KINDS[first["kind"]].lower_is_better


def rate_name(graph: Graph) -> str:
    """The usual short name of the eval's score, if that is an error rate."""
    step = graph["steps"][0]
    heard = "CER" if step["options"].get("by_character") else "WER"
    names = {"word_error_rate": "WER", "character_error_rate": "CER", "transcribed_back": heard}
    return names.get(step["kind"], "") if lower_is_better(graph) else ""


def code_hash(graph: Graph) -> str | None:
    """Of the user's own function that gave a reported score, if they sent one."""
    found: str | None = graph["steps"][0]["options"].get("code_hash")
    return found


def inputs_of(nodes: Sequence[Node]) -> list[str]:
    """Those that a scorer's mapping may point elsewhere."""
    return list(dict.fromkeys(name for node in nodes for name in node.step.inputs if name not in node.mapping))


def sources_of(nodes: Sequence[Node], mapping: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(source for node in nodes for source in node.sources(mapping).values()))
