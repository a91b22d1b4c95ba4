from functools import cached_property
from typing import Any
from unicodedata import normalize

import orjson
from pydantic import Field

from evals.checks.base import Grade, LocalCheck, Values, alternatives, clip, quote
from evals.extraction import Pattern, compile_pattern
from evals.results import Subject
from history.fields import as_text


class ExactMatch(LocalCheck):
    kind = "exact_match"
    label = "Exact match"
    summary = "The answer equals Expected, apart from space round it. For answers in sentences, use Contains."

    ignore_case: bool = Field(False, title="Ignore letter case")

    @property
    def inputs(self) -> list[str]:
        return ["output", "expected"]

    def grade(self, values: Values, subject: Subject) -> Grade:
        answer, expected = values["output"].strip(), values["expected"]
        wanted = [as_text(item).strip() for item in alternatives(expected)]
        if fold(answer, self.ignore_case) in [fold(text, self.ignore_case) for text in wanted]:
            return 1.0, "Equals Expected"
        if not isinstance(expected, str) and _is_json_of(answer, [expected, *alternatives(expected)]):
            return 1.0, "Equals Expected, as JSON"
        return 0.0, f"Expected {quote(*wanted)}, got {quote(answer)}"


class Contains(LocalCheck):
    kind = "contains"
    label = "Contains"
    summary = "The answer holds Expected, or a text that you give."

    value: str | None = Field(
        None, title="Text", description="Leave empty to look for Expected.", min_length=1, max_length=2000
    )
    ignore_case: bool = Field(True, title="Ignore letter case")

    @property
    def title(self) -> str:
        return f"Contains “{clip(self.value, 30)}”" if self.value else "Contains Expected"

    @property
    def inputs(self) -> list[str]:
        return ["output"] if self.value else ["output", "expected"]

    def grade(self, values: Values, subject: Subject) -> Grade:
        answer = fold(values["output"], self.ignore_case)
        wanted = [self.value] if self.value else [as_text(item).strip() for item in alternatives(values["expected"])]
        for text in wanted:
            if fold(text, self.ignore_case) in answer:
                return 1.0, f"Contains {quote(text)}"
        return 0.0, f"Does not contain {quote(*wanted)}"


class Regex(LocalCheck):
    kind = "regex"
    label = "Regex"
    summary = "A pattern matches somewhere in the answer."

    pattern: Pattern = Field(title="Pattern", description="RE2 syntax. Put it between ^ and $ to match all of it.")
    ignore_case: bool = Field(False, title="Ignore letter case")

    @property
    def title(self) -> str:
        return f"Matches {clip(self.pattern, 30)}"

    @cached_property
    def _compiled(self) -> Any:
        return compile_pattern(fold(self.pattern, False), self.ignore_case)

    def grade(self, values: Values, subject: Subject) -> Grade:
        answer = fold(values["output"], False)
        # Most dialects let $ match before a last line break, and models often end on one. RE2 does not.
        match = self._compiled.search(answer) or (answer.endswith("\n") and self._compiled.search(answer[:-1]))
        return (1.0, f"Matched {quote(match.group())}") if match else (0.0, f"No match for {clip(self.pattern)}")


def fold(text: str, ignore_case: bool) -> str:
    """An accented letter is the same whether it is written as one character or two."""
    return normalize("NFC", text.casefold() if ignore_case else text)


def _is_json_of(answer: str, wanted: list[Any]) -> bool:
    try:
        parsed = orjson.loads(answer)
    except orjson.JSONDecodeError:
        return False
    return any(same_json(parsed, item) for item in wanted)


def same_json(one: Any, other: Any) -> bool:
    """Equal as JSON, in which `true` is not 1."""
    if isinstance(one, dict) and isinstance(other, dict):
        return one.keys() == other.keys() and all(same_json(one[key], other[key]) for key in one)
    if isinstance(one, list) and isinstance(other, list):
        return len(one) == len(other) and all(map(same_json, one, other))
    return bool(one == other) and isinstance(one, bool) == isinstance(other, bool)
