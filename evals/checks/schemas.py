"""JSON schemas, held to a time that grows no faster than schema and document do."""

from typing import Any

import jsonschema_rs

from evals.checks.base import clip
from evals.checks.schema_cost import MAX_UNEVALUATED, quick_to_explain, unevaluated_depth


class Validator:
    """It fetches nothing, holds values to their `format`, and matches patterns in linear time."""

    def __init__(self, schema: dict[str, Any]) -> None:
        """Raises ValueError."""
        if unevaluated_depth(schema) > MAX_UNEVALUATED:
            raise ValueError(f"For one value, “unevaluated…” keywords may nest {MAX_UNEVALUATED} deep.")
        self._schema, linear = schema, jsonschema_rs.RegexOptions()
        try:
            self._compiled = jsonschema_rs.validator_for(
                schema, offline=True, validate_formats=True, pattern_options=linear
            )
        except jsonschema_rs.ValidationError as error:
            raise ValueError(_explain(error)) from None

    def problem(self, document: Any) -> str:
        """Empty if it fits."""
        if self._compiled.is_valid(document):
            return ""
        try:
            if quick_to_explain(self._schema, document):
                self._compiled.validate(document)
        except jsonschema_rs.ValidationError as error:
            return _explain(error)
        return "Does not fit the schema, whose references are too involved to say where"


def _explain(error: jsonschema_rs.ValidationError) -> str:
    """The message starts with the value, however long, and ends with what is wrong with it."""
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.instance_path)
    message = error.message if len(error.message) <= 200 else f"{error.message[:60]}…{error.message[-139:]}"
    return f"At {clip('$' + path)}: {message}"
