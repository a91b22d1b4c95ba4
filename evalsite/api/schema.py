"""The OpenAPI document, made from the URLs and from each handler's signature and docstring."""

import re
from collections.abc import Iterator
from functools import cache
from http import HTTPStatus
from importlib.metadata import version
from typing import Any, get_origin

from django.forms import Form
from django.urls import URLPattern
from pydantic import BaseModel, TypeAdapter
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaMode
from rest_framework.parsers import MultiPartParser

from evalsite.api.endpoint import Cursor, Endpoint
from evalsite.api.fields import Schema, object_schema
from evalsite.api.shapes import (
    Body,
    Given,
    Page,
    Query,
    Sent,
    signature_of,
)

ROOT = "/api/v1/"
METHODS = ("get", "post", "put", "patch", "delete")
JSON = "application/json"
REFS = "#/components/schemas/"
PLACEHOLDER = re.compile(r"<(\w+):(\w+)>")
PUBLIC_NAMES = {"pk": "id", "reference": "name", "scenario": "row"}
CONVERTERS: dict[str, Schema] = {
    "int": {"type": "integer", "minimum": 0},
    "uuid": {"type": "string", "format": "uuid"},
}
REFUSALS = {
    400: "Something that was sent cannot be used.",
    401: "The key is missing, unknown or revoked.",
    403: "The key's role is too low.",
    404: "Something that was named does not exist in the key's project.",
}
WRITE_REFUSALS = {
    409: "It was changed meanwhile.",
    413: "The body is too large.",
    415: "The body is not of the stated content type.",
}
REFUSAL: Schema = {
    "type": "object",
    "description": "Causes by field, such as `columns[1].model`. `detail` is about the request as a whole.",
    "minProperties": 1,
    "additionalProperties": {"anyOf": [{"type": "array", "items": {"type": "string"}}, {"type": "string"}]},
}
PAGING: dict[str, Schema] = {
    "limit": {"type": "integer", "minimum": 1, "maximum": Cursor.max_page_size, "default": Cursor.page_size},
    "cursor": {"type": "string", "description": "Comes with `next`."},
}


class Generator(GenerateJsonSchema):
    def normalize_name(self, name: str) -> str:
        """`Page[RowJson]` is `RowPage`. A name that two modules have comes with its path, and keeps its app's."""
        if "." in name and "[" not in name:
            app, *path = name.replace("Json", "").split(".")
            names = [part for part in path if part[0].isupper()]
            return "".join(names if names[1:] else [app.title(), *names])
        words = re.findall(r"\w+", name.replace("Json", "").replace("Union[", ""))
        return "".join([*words[1:], words[0]] if "[" in name else words)

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def field_is_required(self, field: Any, total: bool) -> bool:
        always_sent = self.mode == "serialization" and field["type"] == "dataclass-field"
        return always_sent or super().field_is_required(field, total)


class Shapes:
    """Pydantic names its components only once it has seen every type, so a schema is handed out empty, and filled."""

    def __init__(self) -> None:
        self.wanted: list[tuple[Schema, JsonSchemaMode, Any]] = []

    def of(self, shape: Any, mode: JsonSchemaMode = "validation") -> Schema:
        schema: Schema = {}
        self.wanted.append((schema, mode, shape))
        return schema

    def components(self) -> Schema:
        inputs = [(index, mode, TypeAdapter(shape)) for index, (_, mode, shape) in enumerate(self.wanted)]
        found, shared = TypeAdapter.json_schemas(inputs, ref_template=REFS + "{model}", schema_generator=Generator)
        for index, (schema, mode, _) in enumerate(self.wanted):
            schema |= found[index, mode]
        return {name: schema | {"title": name} for name, schema in shared["$defs"].items()} | {"Refusal": REFUSAL}

    def given(self, kind: type[Given[Any]], shape: Any) -> Schema:
        if issubclass(shape, BaseModel):
            return self.of(shape) if kind is Body else shape.model_json_schema(schema_generator=Generator)
        return object_schema(dict(shape.base_fields if issubclass(shape, Form) else shape().fields), self.of)


@cache
def document() -> Schema:
    from evalsite.urls import APPS  # which imports this module's views

    shapes = Shapes()
    paths: Schema = {}
    for tag, app in APPS.items():
        for route in getattr(app, "api", []):
            paths[path_of(ROOT + str(route.pattern))] = dict(_operations(route, tag, shapes))
    key = {"type": "http", "scheme": "bearer", "description": "An API key. It names the project, and has a role."}
    return {
        "openapi": "3.1.0",
        "info": {"title": "Evalsite", "version": version("evalsite")},
        "servers": [{"url": "/"}],
        "tags": [{"name": tag} for tag in APPS],
        "paths": paths | {"/v1/traces": {"post": APPS["traces"].intake.OPERATION}},
        "components": {"schemas": shapes.components(), "securitySchemes": {"key": key}},
    }


def path_of(route: str) -> str:
    return PLACEHOLDER.sub(lambda match: f"{{{PUBLIC_NAMES.get(match[2], match[2])}}}", route)


def _operations(route: URLPattern, tag: str, shapes: Shapes) -> Iterator[tuple[str, Schema]]:
    endpoint: type[Endpoint] = vars(route.callback)["view_class"]
    in_path = [
        _parameter(PUBLIC_NAMES.get(name, name), "path", CONVERTERS.get(kind, {"type": "string", "minLength": 1}), True)
        for kind, name in PLACEHOLDER.findall(str(route.pattern))
    ]
    for method in (method for method in METHODS if hasattr(endpoint, method)):
        handler = getattr(endpoint, method)
        signature = signature_of(handler)
        summary, _, description = " ".join((handler.__doc__ or "").split()).partition(". ")
        given = [(kind, shapes.given(kind, shape)) for kind, shape in signature.given.values()]
        queries, bodies = ([schema for kind, schema in given if kind is wanted] for wanted in (Query, Body))
        headers = [
            _parameter(name, "header", {"type": "string", "description": use}, False)
            for name, use in endpoint.headers_read.get(method.upper(), {}).items()
        ]
        roles = [endpoint.reader if method == "get" else endpoint.writer]
        roles += ["application"] * (method.upper() in endpoint.open_to_applications)  # type: ignore[list-item]
        refusals = REFUSALS | (WRITE_REFUSALS if method != "get" else {}) | endpoint.refusals
        operation = {
            "operationId": "_".join(re.findall(r"\w+", re.sub(r"\b(an?|the)\b|'s|\b-", "", summary.lower()))),
            "summary": summary.removesuffix("."),
            "description": description,
            "tags": [tag],
            "security": [{"key": [role]} for role in roles],
            "parameters": [*in_path, *_in_query(queries, signature.replies), *headers],
            "responses": _replies(signature.replies, shapes) | _refusals(refusals),
        }
        if bodies:
            media = MultiPartParser.media_type if MultiPartParser in endpoint.parser_classes else JSON
            schema = {"allOf": bodies} if bodies[1:] else bodies[0]
            operation["requestBody"] = {"required": True, "content": {media: {"schema": schema}}}
        yield method, operation


def _in_query(queries: list[Schema], replies: list[Sent]) -> Iterator[Schema]:
    fields = {name: _inlined(field, query) for query in queries for name, field in query["properties"].items()}
    if any(get_origin(reply.shape) is Page for reply in replies) and "offset" not in fields:
        fields |= {name: PAGING[name] | fields.get(name, {}) for name in PAGING}
    for name, field in fields.items():
        yield _parameter(name, "query", field, any(name in query.get("required", ()) for query in queries))


def _inlined(field: Schema, query: Schema) -> Schema:
    """A query string has no null, and a parameter that may be null is simply left out."""
    first: Schema = field.get("anyOf", [{}])[0]
    field = first | {key: value for key, value in field.items() if key != "anyOf" and value not in (None, "")}
    named: Schema = query["$defs"][field.pop("$ref").rpartition("/")[2]] if "$ref" in field else {}
    return named | field


def _parameter(name: str, place: str, schema: Schema, required: bool) -> Schema:
    holder = {"content": {JSON: {"schema": schema}}} if "allOf" in schema else {"schema": schema}
    return {"name": name, "in": place, "required": required, "description": schema.get("description", ""), **holder}


def _replies(replies: list[Sent], shapes: Shapes) -> Schema:
    responses: Schema = {}
    for reply in replies:
        response = responses.setdefault(str(reply.status), {"description": HTTPStatus(reply.status).phrase})
        for media in reply.media:
            response.setdefault("content", {})[media] = {}
        if reply.shape is not None:
            content, schema = response.setdefault("content", {}), shapes.of(reply.shape, "serialization")
            content[JSON] = {"schema": {"anyOf": [content[JSON]["schema"], schema]} if JSON in content else schema}
    return responses


def _refusals(causes: dict[int, str]) -> Schema:
    body = {"content": {JSON: {"schema": {"$ref": REFS + "Refusal"}}}}
    return {str(status): {"description": cause, **(body if status >= 400 else {})} for status, cause in causes.items()}
