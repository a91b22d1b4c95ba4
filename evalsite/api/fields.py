"""JSON Schema for the fields of a serializer or a Django form."""

from collections.abc import Callable
from typing import Any

from rest_framework.serializers import Serializer

from evalsite.api.shapes import Structured

Schema = dict[str, Any]
Describe = Callable[[Any], Schema]

TYPES: dict[str, Schema] = {  # by class name, which serializers and forms share
    "BooleanField": {"type": "boolean"},
    "CharField": {"type": "string"},
    "ChoiceField": {"type": "string"},
    "DateField": {"type": "string", "format": "date"},
    "DateTimeField": {"type": "string", "format": "date-time"},
    "DictField": {"type": "object"},
    "EmailField": {"type": "string", "format": "email"},
    "FileField": {"type": "string", "format": "binary"},
    "FloatField": {"type": "number"},
    "IntegerField": {"type": "integer"},
    "JSONField": {},
    "ListField": {"type": "array"},
    "UUIDField": {"type": "string", "format": "uuid"},
}


def object_schema(fields: dict[str, Any], describe: Describe) -> Schema:
    return {
        "type": "object",
        "properties": {name: _field_schema(field, describe) for name, field in fields.items()},
        "required": [name for name, field in fields.items() if field.required],
    }


def _field_schema(field: Any, describe: Describe) -> Schema:
    schema = _bare(field, describe)
    if getattr(field, "allow_null", False) and schema:
        schema = {"anyOf": [schema, {"type": "null"}]}
    if isinstance(default := getattr(field, "default", None), str | int | float) and default != "":
        schema["default"] = default
    return schema | ({"description": str(field.help_text)} if field.help_text else {})


def _bare(field: Any, describe: Describe) -> Schema:
    if isinstance(field, Structured):
        return {"allOf": [describe(field.shape)]}
    if isinstance(field, Serializer):
        return object_schema(dict(field.fields), describe)
    schema = dict(next(TYPES[kind.__name__] for kind in type(field).__mro__ if kind.__name__ in TYPES))
    if hasattr(field, "choices"):
        schema["enum"] = [*field.choices, *[""] * (field.allow_blank and "" not in field.choices)]
    elif schema == TYPES["CharField"] and not getattr(field, "allow_blank", True):
        schema["minLength"] = 1
    listed = schema.get("type") == "array"
    if hasattr(field, "child") and type(field.child).__name__ != "_UnvalidatedField":
        schema["items" if listed else "additionalProperties"] = _field_schema(field.child, describe)
    size = "Items" if listed else "Length"
    limits = {"min_value": "minimum", "max_value": "maximum", "min_length": f"min{size}", "max_length": f"max{size}"}
    return schema | {word: limit for name, word in limits.items() if (limit := getattr(field, name, None)) is not None}
