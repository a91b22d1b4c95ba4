"""Where each of an eval's inputs comes from: "output", "input", "expected", "tool_calls", or "field:NAME"."""

from collections.abc import Callable, Collection, Iterable
from operator import attrgetter
from typing import Any

from django.core.exceptions import ValidationError

from evals.checks.base import quote
from evals.results import Subject, Visit

PARTS = {"output": "the answer", "input": "the input", "expected": "Expected", "tool_calls": "the tool calls"}
FIELD = "field:"
# What Python and Filter steps can read besides, by these names.
FACTS: dict[str, Callable[[Subject, list[Visit]], Any]] = {
    "cost": lambda subject, path: subject.cost,
    "latency_ms": lambda subject, path: subject.latency_ms,
    "fields": lambda subject, path: dict(subject.fields),
    "last_score": lambda subject, path: next((one.score for one in reversed(path) if one.score is not None), None),
    "steps": lambda subject, path: [{"answer": one.answer, "score": one.score, "reason": one.reason} for one in path],
}


def default_source(name: str) -> str:
    return name if name in PARTS else FIELD + name


def complete(given: dict[str, str], inputs: list[str], fields: Collection[str] | None) -> dict[str, str]:
    """A source for every input. With `fields` None, the columns are not known yet and any will do."""
    if unknown := [name for name in given if name not in inputs]:
        raise ValidationError(
            {"mapping": f"This scorer has no input {quote(*unknown)}. It has: {', '.join(inputs) or 'none'}."}
        )
    mapping = {name: given.get(name, default_source(name)) for name in inputs}
    for name, source in mapping.items():
        if source in PARTS:
            continue
        if not source.startswith(FIELD):
            problem = f"{quote(source)} is not a source. Use output, input, expected, tool_calls or {FIELD}NAME."
            raise ValidationError({"mapping": problem})
        if fields is not None and source.removeprefix(FIELD) not in fields:
            problem = f"There is no column {quote(source.removeprefix(FIELD))}. Choose what {quote(name)} should read."
            raise ValidationError({"mapping": problem})
    return mapping


def fields_in(sources: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(source.removeprefix(FIELD) for source in sources if source not in PARTS))


def describe(source: str) -> str:
    return PARTS.get(source) or f"field {quote(source.removeprefix(FIELD))}"


def getter(source: str) -> Callable[[Subject], Any]:
    if source == "output":
        # A model that only calls tools has answered with those calls.
        return lambda subject: subject.output or subject.tool_calls or ("" if subject.recorded else None)
    if source == "tool_calls":
        return lambda subject: subject.tool_calls or []
    if source in PARTS:
        return attrgetter(source)
    name = source.removeprefix(FIELD)
    return lambda subject: subject.fields.get(name)
