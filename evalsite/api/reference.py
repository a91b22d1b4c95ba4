"""The schema, and a page that shows it. Neither holds anything of a project, so neither needs a key."""

import re
from functools import cache
from typing import Any, NamedTuple

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.template.loader import render_to_string
from django.utils.html import escape, format_html
from django.utils.safestring import SafeString, mark_safe
from django.views.decorators.http import require_safe

from evalsite.api.fields import Schema
from evalsite.api.schema import REFS, REFUSALS, WRITE_REFUSALS, document
from evalsite.pages.links import full_address

LIMITS = {
    "minimum": "At least {:,}.",
    "exclusiveMinimum": "Over {:,}.",
    "maximum": "At most {:,}.",
    "maxLength": "Up to {:,} characters.",
    "maxItems": "Up to {:,} items.",
}
UNREMARKABLE = 10**9  # a limit this high is only the database's


class Field(NamedTuple):
    name: str
    type: SafeString
    required: bool
    notes: SafeString


@require_safe
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(document())


@require_safe
def reference(request: HttpRequest) -> HttpResponse:
    return render(request, "api/reference.html", _contents() | {"api": full_address(request, "/api/v1")})


@cache
def _contents() -> dict[str, Any]:
    groups: dict[str, list[dict[str, Any]]] = {}
    for path, operations in document()["paths"].items():
        for method, operation in operations.items():
            groups.setdefault(operation["tags"][0], []).append(_operation(method, path, operation))
    shapes = [
        {"name": name, "about": _prose(shape.get("description", "")), "fields": _fields(shape)}
        for name, shape in document()["components"]["schemas"].items()
        if "properties" in shape
    ]
    endpoints = render_to_string("api/endpoints.html", {"groups": dict(sorted(groups.items())), "shapes": shapes})
    return {"groups": sorted(groups), "endpoints": endpoints, "refusals": REFUSALS | WRITE_REFUSALS}


def _operation(method: str, path: str, operation: Schema) -> dict[str, Any]:
    parts = [
        (
            title,
            [_field(one["name"], _held(one), one["required"]) for one in operation["parameters"] if one["in"] == place],
        )
        for title, place in (("Query", "query"), ("Headers", "header"))
    ]
    for media, content in operation.get("requestBody", {}).get("content", {}).items():
        parts.append(
            (f"Body, as {media}", sorted(_fields(content.get("schema", {})), key=lambda one: not one.required))
        )
    replies = [
        {"status": status, "about": _prose(response["description"]), **reply}
        for status, response in operation["responses"].items()
        if int(status) not in REFUSALS | WRITE_REFUSALS
        for reply in [_reply(*content) for content in response.get("content", {}).items()] or [{}]
    ]
    return operation | {
        "method": method,
        "path": path,
        "about": _prose(operation["description"]),
        "roles": [role for way in operation["security"] for role in way["key"]],
        "parts": [(title, fields) for title, fields in parts if fields],
        "replies": replies,
    }


def _held(parameter: Schema) -> Any:
    return next(iter(parameter.get("content", {}).values()), parameter)["schema"]


def _reply(media: str, content: Schema) -> dict[str, Any]:
    if "schema" not in content:
        return {"type": "a file" if media == "*/*" else media}
    shape = _resolved(content["schema"])
    if shape.get("properties", {}).keys() == {"results", "next"}:
        item = shape["properties"]["results"]["items"]
        return {"type": format_html("a list of {}", _type(item)), "fields": _fields(item)}
    return {"type": _type(content["schema"]), "fields": _fields(shape)}


def _resolved(schema: Schema) -> Any:
    return document()["components"]["schemas"][schema["$ref"].removeprefix(REFS)] if "$ref" in schema else schema


def _fields(schema: Schema) -> list[Field]:
    schema = _resolved(schema)
    own = [_field(name, one, name in schema.get("required", ())) for name, one in schema.get("properties", {}).items()]
    return own + [field for part in schema.get("allOf", ()) for field in _fields(part)]


def _field(name: str, schema: Schema, required: bool) -> Field:
    facts = schema.get("anyOf", [{}])[0] | schema
    notes = [facts.get("description", "")]
    notes += [
        words.format(facts[limit]) for limit, words in LIMITS.items() if facts.get(limit, UNREMARKABLE) < UNREMARKABLE
    ]
    if facts.get("default") not in (None, "", [], {}, False):
        notes.append(f"By default `{str(facts['default']).replace('True', 'true')}`.")
    return Field(name, _type(schema), required, _prose(" ".join(notes)))


def _type(schema: Schema) -> SafeString:
    shape = _resolved(schema)
    if "$ref" in schema and "properties" in shape:
        return format_html('<a href="#shape-{0}">{0}</a>', shape["title"])
    if values := shape.get("enum") or ("const" in shape and [shape["const"]]):
        return _prose(" or ".join(f"`{value}`" for value in values if value != "") or "empty")
    if choices := shape.get("anyOf") or shape.get("allOf"):
        return mark_safe(" or ".join(map(_type, choices)))
    if "items" in shape:
        return format_html("list of {}", _type(shape["items"]))
    if isinstance(values := shape.get("additionalProperties"), dict):
        return format_html("{} by name", _type(values))
    if "properties" in shape:
        return format_html("object with {}", _prose(", ".join(f"`{name}`" for name in shape["properties"])))
    return escape(shape.get("format", shape.get("type", "any JSON")).replace("binary", "file"))


def _prose(text: str) -> SafeString:
    return mark_safe(re.sub(r"`([^`]+)`", r"<code>\1</code>", escape(text)))
