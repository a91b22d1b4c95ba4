"""The two ways in which a short JSON schema can take exponential time, found before the validator meets them."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

MAX_UNEVALUATED = 5
MAX_REPEATS = 2000

# The keywords that apply other schemas to the value itself, and those that apply them to its members.
IN_PLACE = ("allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies")
UNEVALUATED = ("unevaluatedProperties", "unevaluatedItems")
ON_MEMBERS = ("items", "prefixItems", "additionalItems", "contains", "patternProperties", "propertyNames")
ON_THE_REST = ("additionalProperties", *UNEVALUATED)
BY_NAME = ("dependentSchemas", "dependencies", "patternProperties")

Schema = dict[str, Any]


def unevaluated_depth(part: Any) -> int:
    """Each `unevaluated…` keyword checks its value again against all the schemas beside it, theirs included."""
    if isinstance(part, dict):
        return max([_stacked(part), *map(unevaluated_depth, part.values())])
    return max(map(unevaluated_depth, part), default=0) if isinstance(part, list) else 0


def quick_to_explain(root: Schema, document: Any) -> bool:
    """For a verdict the validator follows a `$ref` once for each value, but for a reason once for each way there."""
    ahead: list[tuple[Schema, Any, Any]] = [(root, document, None)]  # a schema, a value, and where the value stands
    seen, repeats = set(), 0
    while ahead and repeats <= MAX_REPEATS:
        schema, value, place = ahead.pop()
        members = value if isinstance(value, dict) else dict(enumerate(value)) if isinstance(value, list) else {}
        repeats += 1 + len(members) if (id(schema), place) in seen else 0
        seen.add((id(schema), place))
        try:
            ahead += [(inner, value, place) for inner in (*_under(schema, IN_PLACE), *_referred(schema, root))]
            ahead += [(inner, members[key], (id(value), key)) for key in members for inner in _of_member(schema, key)]
        except (LookupError, TypeError, ValueError, AttributeError):
            return False
    return not ahead


def _of_member(schema: Schema, key: str | int) -> list[Schema]:
    """All that may apply to it."""
    named = schema.get("properties", {}).get(key)
    return [*(_under(schema, ON_THE_REST) if named is None else _schemas([named])), *_under(schema, ON_MEMBERS)]


def _stacked(schema: Schema) -> int:
    return any(name in schema for name in UNEVALUATED) + max(map(_stacked, _under(schema, IN_PLACE)), default=0)


def _under(schema: Schema, keywords: tuple[str, ...]) -> Iterator[Schema]:
    for keyword in keywords:
        if inner := schema.get(keyword):
            many = list(inner.values()) if keyword in BY_NAME and isinstance(inner, dict) else inner
            yield from _schemas(many if isinstance(many, list) else [many])


def _schemas(parts: list[Any]) -> Iterator[Schema]:
    return (part for part in parts if isinstance(part, dict))


def _referred(schema: Schema, root: Schema) -> Iterator[Schema]:
    """Raises LookupError for a reference that is not a plain pointer from the root."""
    if "$dynamicRef" in schema or "$recursiveRef" in schema or ("$id" in schema and schema is not root):
        raise LookupError
    if "$ref" in schema:
        start, *steps = unquote(schema["$ref"]).split("/")
        target: Any = {"#": root}[start]
        for step in steps:
            target = target[int(step) if isinstance(target, list) else step.replace("~1", "/").replace("~0", "~")]
        yield from _schemas([target])
