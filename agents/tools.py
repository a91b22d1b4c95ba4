"""What a step's model may call: sandboxed Python, a fixed reply, or a service."""

import keyword
import re
from functools import cached_property
from typing import Annotated, Any, Literal

from django.core.exceptions import ValidationError
from pydantic import AfterValidator, Field

from evals.checks.schemas import Validator
from history.fields import json_text
from history.validating import StrictShape
from jobs import sandbox

MAX_RESULT = sandbox.MAX_RESULT
NAME = re.compile("[A-Za-z][A-Za-z0-9_]{0,63}")
SOURCES = {"python": "code", "fixed": "reply", "service": "service"}  # the field that each kind answers from


def _plain(name: str) -> str:
    """What every provider takes, and Python too."""
    if not NAME.fullmatch(name):
        raise ValueError("A name starts with a letter, and has up to 64 letters, digits and “_”.")
    return name


Name = Annotated[str, AfterValidator(_plain)]


class Tool(StrictShape):
    name: Name
    kind: Literal["python", "fixed", "service"]
    description: str = Field("", max_length=10_000)
    parameters: dict[str, Any] | None = None
    code: str | None = Field(None, max_length=50_000)
    reply: str | None = Field(None, max_length=MAX_RESULT)
    service: str | None = Field(None, max_length=120)

    def checked(self) -> "Tool":
        """With its schema written out. Where none is given, a function's parameters make one."""
        for kind, field in SOURCES.items():
            if kind == self.kind and not getattr(self, field):
                raise ValidationError({field: "This field is required."})
            if kind != self.kind and getattr(self, field) is not None:
                raise ValidationError({field: f"Only a {kind} tool has this."})
        signature = self._signature()
        required = [name for name, optional in signature.items() if not optional]
        schema = self.parameters or {
            "type": "object",
            "properties": {name: {"type": "string"} for name in signature},
            "required": required,
        }
        try:
            Validator(schema)
        except ValueError as error:
            raise ValidationError({"parameters": f"This is not a usable JSON schema. {error}"}) from None
        if schema.get("type") != "object" or len(json_text(schema)) > MAX_RESULT:
            problem = f'Give a schema with "type": "object", of up to {MAX_RESULT:,} characters.'
            raise ValidationError({"parameters": problem})
        return self.model_copy(update={"parameters": schema})

    def _signature(self) -> dict[str, bool]:
        if not self.code:
            return {}
        if keyword.iskeyword(self.name):
            raise ValidationError({"name": "A Python function cannot have this name."})
        try:
            return sandbox.parameters_of(self.code, self.name)
        except sandbox.CodeError as error:
            raise ValidationError({"code": str(error)}) from None

    @cached_property
    def definition(self) -> dict[str, Any]:
        described = {"description": self.description} if self.description else {}
        return {"type": "function", "function": {"name": self.name, **described, "parameters": self.parameters}}

    @cached_property
    def validator(self) -> Validator:
        return Validator(self.parameters or {})
