import re
from functools import cached_property
from typing import Any

import jsonschema_rs
import orjson
from pydantic import Field, field_validator

from evals.checks.base import Grade, LocalCheck, Values, clip
from evals.results import Subject
from history.fields import json_text

FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL | re.IGNORECASE)
MAX_SCHEMA_LENGTH = 100_000


class JsonValid(LocalCheck):
    kind = "json_valid"
    label = "JSON valid"
    summary = "The answer parses as JSON."

    allow_fence: bool = Field(False, title="Accept JSON inside a Markdown code fence")

    def grade(self, values: Values, subject: Subject) -> Grade:
        answer = values["output"].strip()
        if fenced := FENCED.fullmatch(answer):
            if not self.allow_fence:
                return 0.0, "Not JSON: it is wrapped in a code fence, which this scorer is not set to accept"
            answer = fenced[1]
        try:
            document = orjson.loads(answer)
        except orjson.JSONDecodeError as error:
            return 0.0, f"Not JSON: {error.msg}, at line {error.lineno}, column {error.colno}"
        return self.grade_document(document)

    def grade_document(self, document: Any) -> Grade:
        return 1.0, "Valid JSON"


class JsonSchema(JsonValid):
    kind = "json_schema"
    label = "JSON schema"
    summary = "The answer is JSON that fits a schema."

    # pydantic keeps the name `schema` for itself.
    shape: dict[str, Any] = Field(alias="schema", title="Schema", description="A $ref must point inside it.")

    @field_validator("shape")
    @classmethod
    def _compilable(cls, schema: dict[str, Any]) -> dict[str, Any]:
        if len(json_text(schema)) > MAX_SCHEMA_LENGTH:
            raise ValueError(f"A schema may be {MAX_SCHEMA_LENGTH:,} characters long.")
        try:
            validator_of(schema)
        except jsonschema_rs.ValidationError as error:
            raise ValueError(f"Not a usable JSON schema. {explain(error)}") from None
        return schema

    @cached_property
    def _validator(self) -> jsonschema_rs.Validator:
        return validator_of(self.shape)

    def grade_document(self, document: Any) -> Grade:
        try:
            self._validator.validate(document)
        except jsonschema_rs.ValidationError as error:
            return 0.0, explain(error)
        return 1.0, "Fits the schema"


def validator_of(schema: dict[str, Any]) -> jsonschema_rs.Validator:
    """It fetches nothing, and matches patterns in linear time."""
    return jsonschema_rs.validator_for(schema, offline=True, pattern_options=jsonschema_rs.RegexOptions())


def explain(error: jsonschema_rs.ValidationError) -> str:
    """The message starts with the value, however long, and ends with what is wrong with it."""
    path = "".join(f"[{step}]" if isinstance(step, int) else f".{step}" for step in error.instance_path)
    message = error.message if len(error.message) <= 200 else f"{error.message[:60]}…{error.message[-139:]}"
    return f"At {clip('$' + path)}: {message}"
