"""How near an answer is to Expected, from 0 to 1."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import orjson
from pydantic import Field
from rapidfuzz.distance import Levenshtein

from evals.checks.base import Grade, LocalCheck, MissingError, Values, alternatives, clip
from evals.checks.structure import FENCED
from evals.checks.text import fold, same_json
from evals.results import Subject
from history.fields import as_text

MAX_LENGTH = 100_000  # an edit distance costs the product of the two lengths


class Likeness(LocalCheck):
    @property
    def inputs(self) -> list[str]:
        return ["output", "expected"]

    @property
    def graded(self) -> bool:
        return True


class Similarity(Likeness):
    kind = "similarity"
    label = "Text similarity"
    summary = "Few characters need changing to turn the answer into Expected."

    ignore_case: bool = Field(True, title="Ignore letter case")

    def grade(self, values: Values, subject: Subject) -> Grade:
        answer, *wanted = _texts(values, self.ignore_case)
        score = max(Levenshtein.normalized_similarity(answer, text) for text in wanted)
        return score, f"{score:.0%} like Expected"


class JsonFields(Likeness):
    kind = "json_fields"
    label = "JSON field match"
    summary = "The share of Expected's JSON fields that the answer has right."

    @property
    def usual_threshold(self) -> float:
        return 1.0

    def grade(self, values: Values, subject: Subject) -> Grade:
        wanted = [found for item in alternatives(values["expected"]) if (found := _object(item))]
        if not wanted:
            raise MissingError("a JSON object in Expected")
        if (answer := _object(values["output"])) is None:
            return 0.0, "The answer is not a JSON object"
        return max(_field_match(answer, one) for one in wanted)


def require_short(*texts: str) -> None:
    if max(map(len, texts)) > MAX_LENGTH:
        raise ValueError(f"This check compares texts of up to {MAX_LENGTH:,} characters.")


def _texts(values: Values, ignore_case: bool) -> list[str]:
    texts = [values["output"], *map(as_text, alternatives(values["expected"]))]
    require_short(*texts)
    return [fold(text.strip(), ignore_case) for text in texts]


def _object(value: Any) -> dict[str, Any] | None:
    if isinstance(value, str):
        fenced = FENCED.fullmatch(value.strip())
        with suppress(orjson.JSONDecodeError):
            value = orjson.loads(fenced[1] if fenced else value)
    return value if isinstance(value, dict) else None


def _field_match(answer: dict[str, Any], wanted: dict[str, Any]) -> Grade:
    fields = list(_compared(answer, wanted, ""))
    wrong = [path for path, right in fields if not right]
    said = f"{len(fields) - len(wrong)} of {len(fields)} fields match"
    return 1 - len(wrong) / len(fields), f"{said}. Wrong: {clip(', '.join(wrong), 200)}" if wrong else said


def _compared(answer: Any, wanted: dict[str, Any], above: str) -> Iterator[tuple[str, bool]]:
    given = answer if isinstance(answer, dict) else {}
    for key, value in wanted.items():
        if isinstance(value, dict) and value:
            yield from _compared(given.get(key), value, f"{above}{key}.")
        else:
            yield above + key, key in given and same_json(given[key], value)
