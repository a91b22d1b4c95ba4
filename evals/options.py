"""Options that come from outside, declared as pydantic models and refused in the site's own way."""

from typing import Any, Self

import pydantic
from django.core.exceptions import ValidationError

from history.storable import storable


class Options(pydantic.BaseModel):
    model_config = pydantic.ConfigDict(
        strict=True, extra="forbid", frozen=True, allow_inf_nan=False, serialize_by_alias=True
    )

    @classmethod
    def read(cls, given: dict[str, Any]) -> Self:
        """A null counts as left out. Raises ValidationError({option: message})."""
        try:
            return cls.model_validate(storable({name: value for name, value in given.items() if value is not None})[0])
        except pydantic.ValidationError as error:
            problems = {".".join(map(str, item["loc"])) or "__all__": _explain(item) for item in error.errors()}
            raise ValidationError(problems) from None
        except ValueError as error:
            raise ValidationError({"__all__": str(error)}) from None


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
