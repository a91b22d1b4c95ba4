"""Requests and options that come from outside, declared as pydantic models and refused in the site's own way."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, ClassVar, Self, TypeVar

import pydantic
from django.core.exceptions import NON_FIELD_ERRORS, ValidationError

from history.storable import storable

M = TypeVar("M", bound=pydantic.BaseModel)


class Shape(pydantic.BaseModel):
    """A request. It refuses unknown keys, so that a misspelt option is not silently ignored."""

    model_config = pydantic.ConfigDict(extra="forbid", coerce_numbers_to_str=True)
    keeps_null: ClassVar[tuple[str, ...]] = ()  # any other null is a key left out

    @pydantic.model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None or key in cls.keeps_null}

    @classmethod
    def read(cls, given: Any) -> Self:
        """Raises ValidationError({path: message})."""
        return validated(cls, given)[0]


class StrictShape(Shape):
    """A shape that is stored and hashed as it was given, so no value is converted and none can change."""

    model_config = pydantic.ConfigDict(
        strict=True, coerce_numbers_to_str=False, frozen=True, allow_inf_nan=False, serialize_by_alias=True
    )


@dataclass(frozen=True)
class Described:
    """Annotates a value that other code checks, so that the API's schema can still say what it is."""

    shape: Any

    def __get_pydantic_json_schema__(self, _: Any, handler: pydantic.GetJsonSchemaHandler) -> dict[str, Any]:
        return handler(pydantic.TypeAdapter(self.shape).core_schema)


def validated(model: type[M], given: Any) -> tuple[M, bool]:
    """With whether any text was repaired. Raises Django's ValidationError, keyed by paths like `columns[1].model`."""
    try:
        given, repaired = storable(given)
        return model.model_validate(given), repaired
    except pydantic.ValidationError as error:
        raise ValidationError({_path(item["loc"]): _explain(item) for item in error.errors()[:20]}) from None
    except ValueError as error:
        raise ValidationError({NON_FIELD_ERRORS: str(error)}) from None


def storable_in(value: Any, field: str) -> tuple[Any, bool]:
    """`storable`, with its refusal laid on a field."""
    try:
        return storable(value)
    except ValueError as error:
        raise ValidationError({field: str(error)}) from None


@contextmanager
def within(path: str) -> Iterator[None]:
    """Blame a refusal on the part of the request at `path`."""
    try:
        yield
    except ValidationError as error:
        problems = error.update_error_dict({}).items()
        raise ValidationError(
            {path if field == NON_FIELD_ERRORS else f"{path}.{field}": causes for field, causes in problems}
        ) from None


def _path(location: tuple[int | str, ...]) -> str:
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in location)
    return "".join(steps).lstrip(".") or NON_FIELD_ERRORS


def _explain(problem: Any) -> str:
    match problem["type"]:
        case "missing":
            return "This field is required."
        case "extra_forbidden":
            return "There is no such option."
        case "value_error":
            return str(problem["ctx"]["error"])
        case "model_type" | "dict_type":
            return "This must be an object."
    return f"{problem['msg']}.".replace("Input should", "This must").replace("String should", "This must")


def refusals(error: ValidationError) -> Iterator[tuple[str, list[str]]]:
    for path, problems in error.update_error_dict({}).items():
        yield path, ValidationError(problems).messages
