"""A version's steps in words, and how two versions differ."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from evals.checks.base import Check
from evals.graph import Node, nodes_of
from evals.mapping import describe
from evals.models import EvalVersion
from evals.scoring import EXTRACTIONS, drawing_of
from evals.steps import OPTION_WORDS
from history.fields import indented

Facts = dict[str, str]


class Change(NamedTuple):
    step: str  # its title
    fact: str
    before: str
    after: str


def facts_of(version: EvalVersion, providers: Mapping[str, str]) -> list[tuple[Node, Facts]]:
    """`providers` gives their names by id."""
    nodes = nodes_of(drawing_of(version))
    titles = {node.id: node.title for node in nodes}
    return [(node, _facts(node, titles, providers)) for node in nodes]


def changes_between(old: EvalVersion, new: EvalVersion, providers: Mapping[str, str]) -> list[Change]:
    """Steps are paired by id."""
    before, after = (_comparable(version, providers) for version in (old, new))
    changes = []
    for key in after | before:
        title, was, now = (after.get(key) or before[key])[0], before.get(key, ("", {}))[1], after.get(key, ("", {}))[1]
        title += " (added)" if not was else "" if now else " (removed)"
        changes += [Change(title, fact, was.get(fact, ""), now.get(fact, "")) for fact in now | was]
    return [change for change in changes if change.before != change.after]


def _comparable(version: EvalVersion, providers: Mapping[str, str]) -> dict[str, tuple[str, Facts]]:
    steps = facts_of(version, providers)
    whole = {"Starts at": steps[0][0].title} if len(steps) > 1 else {}
    whole["Required for a cell to pass"] = _in_words(version.defaults["required"])
    return {"": ("The eval", whole)} | {
        node.id: (node.title, {"Kind": node.step.label, "Name": node.name or ""} | facts) for node, facts in steps
    }


def _facts(node: Node, titles: Mapping[str, str], providers: Mapping[str, str]) -> Facts:
    step, facts = node.step, {}
    for name, info in type(step).model_fields.items():
        value = providers.get(getattr(step, name), "Deleted") if name == "provider" else getattr(step, name)
        if name not in EXTRACTIONS and value not in (None, "", {}, []):
            facts[info.title or name] = OPTION_WORDS[name][value] if name in OPTION_WORDS else _in_words(value)
    if isinstance(step, Check):
        parts = {"the answer": step.extract, "Expected": step.extract_expected}
        facts |= {f"Part of {part} used": f"The last {way.sought}" for part, way in parts.items() if way}
    facts |= {f"Reads “{name}” from": describe(source) for name, source in node.mapping.items()}
    if node.threshold is not None:
        facts[step.threshold_label] = _in_words(node.threshold)
    return facts | {f"If it answers “{answer}”": titles[to] for answer, to in node.routes.items()}


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        return indented(value)
    if isinstance(value, list):
        return "\n".join(map(str, value))
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)
