"""Checks of the tools that a model called, against the calls in Expected or the tools that it was offered."""

import re
from abc import abstractmethod
from collections import Counter
from contextlib import suppress
from functools import lru_cache
from typing import Any, NamedTuple

import orjson

from evals.checks.base import Grade, LocalCheck, MissingError, Values, alternatives, clip, quote
from evals.checks.schemas import Validator
from evals.checks.text import same_json
from evals.results import Subject
from history.fields import as_text, json_text
from providers.formats.reading import object_of, objects_of

NAME = re.compile(r"[\w.-]{1,64}", re.ASCII)


class Call(NamedTuple):
    name: str
    arguments: Any  # text if they are not JSON, and None if they were left out

    def __str__(self) -> str:
        return f"{clip(self.name)}({clip(as_text(self.arguments or ''), 200)})"


class ToolCheck(LocalCheck):
    @property
    def inputs(self) -> list[str]:
        return ["tool_calls", "expected", "tools"]

    @property
    def optional_inputs(self) -> list[str]:
        return ["tools"]


class AgainstExpected(ToolCheck):
    def grade(self, values: Values, subject: Subject) -> Grade:
        made = _made(values)
        ways = _wanted(values["expected"], _offered(values, subject))
        return max((self.compare(made, wanted) for wanted in ways), key=lambda grade: grade[0])

    @abstractmethod
    def compare(self, made: list[Call], wanted: list[Call]) -> Grade: ...


class ToolName(AgainstExpected):
    kind = "tool_name"
    label = "Right tool"
    summary = "The model calls the tools in Expected, and no others, in any order."

    def compare(self, made: list[Call], wanted: list[Call]) -> Grade:
        return _by_names(Counter(call.name for call in made) == Counter(call.name for call in wanted), made, wanted)


class ToolOrder(AgainstExpected):
    kind = "tool_order"
    label = "Right tool order"
    summary = "The tools in Expected are called in that order. Other calls may come between."

    def compare(self, made: list[Call], wanted: list[Call]) -> Grade:
        later = (call.name for call in made)
        return _by_names(all(call.name in later for call in wanted) if wanted else not made, made, wanted)


class ToolArguments(AgainstExpected):
    kind = "tool_arguments"
    label = "Right arguments"
    summary = "Each call in Expected is made, with the same arguments."

    def compare(self, made: list[Call], wanted: list[Call]) -> Grade:
        if not wanted:
            return _by_names(not made, made, wanted)
        if not all(isinstance(call.arguments, dict) for call in wanted):
            raise MissingError("arguments, as a JSON object, for each call in Expected")
        spare, unmet = list(made), []
        for call in wanted:
            same = (
                at for at, one in enumerate(spare) if one.name == call.name and same_json(_given(one), call.arguments)
            )
            if (place := next(same, None)) is None:
                unmet.append(call)
            else:
                del spare[place]
        if not unmet:
            return 1.0, "The arguments match"
        nearest = max(spare, key=lambda one: one.name == unmet[0].name, default="no such call")
        return 0.0, f"Expected {unmet[0]}, got {nearest}"


class ToolSchema(ToolCheck):
    kind = "tool_schema"
    label = "Valid tool call"
    summary = "Each call is to a tool that was offered, with arguments that fit its schema."

    @property
    def optional_inputs(self) -> list[str]:
        return ["expected", "tools"]

    def grade(self, values: Values, subject: Subject) -> Grade:
        made, offered = _made(values), _offered(values, subject)
        if not offered:
            raise MissingError("the tools that were offered")
        if not made:  # or a model that never calls a tool would pass every row
            with suppress(MissingError):
                if "expected" in values and [] in _wanted(values["expected"], offered):
                    return 1.0, "No call, as expected"
            return 0.0, "No tool was called"
        for call in made:
            if call.name not in offered:
                return 0.0, f"{quote(call.name)} is not one of the tools"
            if not isinstance(_given(call), dict):
                return 0.0, f"The arguments are not a JSON object: {call}"
            if problem := _validator(call.name, json_text(offered[call.name])).problem(_given(call)):
                return 0.0, f"{clip(call.name)}: {problem}"
        return 1.0, "Every call fits its tool's schema"


@lru_cache(maxsize=256)
def _validator(name: str, schema: str) -> Validator:
    try:
        return Validator(orjson.loads(schema))
    except ValueError as error:
        raise ValueError(f"The schema of {quote(name)} is not usable. {error}") from None


def _by_names(right: bool, made: list[Call], wanted: list[Call]) -> Grade:
    got, expected = (clip(", ".join(call.name for call in calls), 200) or "no call" for calls in (made, wanted))
    return float(right), f"Expected {expected}, got {got}"


def _offered(values: Values, subject: Subject) -> dict[str, Any]:
    """Each tool's schema, by name. A trace has it as it was sent, which to Anthropic is as `input_schema`."""
    functions = map(_function, objects_of(subject.tools or _parsed(values.get("tools"))))
    return {as_text(one.get("name")): object_of(one.get("parameters") or one.get("input_schema")) for one in functions}


def _made(values: Values) -> list[Call]:
    return [_call(one) for one in objects_of(_parsed(values["tool_calls"]))]


def _wanted(expected: Any, offered: dict[str, Any]) -> list[list[Call]]:
    """Each sequence of calls that would be right."""
    expected = _parsed(expected)
    if isinstance(expected, list) and expected and all(map(_is_call, expected)):
        expected = {"tool_calls": expected}
    return [_calls_in(_parsed(one), offered) for one in alternatives(expected)] or [[]]


def _calls_in(answer: Any, offered: dict[str, Any]) -> list[Call]:
    if isinstance(answer, str) and (answer in offered if offered else NAME.fullmatch(answer)):
        return [Call(answer, None)]
    if not isinstance(answer, dict | list):  # an answer in words
        return []
    if isinstance(answer, dict) and answer.keys() & {"tool_calls", "function_call", "content"}:
        answer = answer.get("tool_calls") or answer.get("function_call") or []
    calls = answer if isinstance(answer, list) else [answer]
    if not all(map(_is_call, calls)):
        raise MissingError("tool calls in Expected")
    return [_call(one) for one in calls]


def _is_call(value: Any) -> bool:
    return isinstance(_function(object_of(value)).get("name"), str)


def _call(call: dict[str, Any]) -> Call:
    function = _function(call)
    return Call(as_text(function.get("name", "")), _parsed(function.get("arguments")))


def _given(call: Call) -> Any:
    """Some servers write no arguments as no text at all."""
    return {} if call.arguments in (None, "") else call.arguments


def _function(wrapper: dict[str, Any]) -> dict[str, Any]:
    return object_of(wrapper.get("function", wrapper))


def _parsed(value: Any) -> Any:
    """A spreadsheet holds JSON as text, and so does a call its arguments."""
    if isinstance(value, str) and value.lstrip().startswith(("{", "[")):
        with suppress(orjson.JSONDecodeError):
            return orjson.loads(value)
    return value
