import re
from functools import cached_property
from typing import Any

import orjson
from pydantic import Field, field_validator

from evals.checks.base import Grade, LocalCheck, Values
from evals.checks.schemas import Validator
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
            Validator(schema)
        except ValueError as error:
            raise ValueError(f"Not a usable JSON schema. {error}") from None
        return schema

    @cached_property
    def _validator(self) -> Validator:
        return Validator(self.shape)

    def grade_document(self, document: Any) -> Grade:
        problem = self._validator.problem(document)
        return float(not problem), problem or "Fits the schema"
