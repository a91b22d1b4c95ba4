"""A middleware of the tests' settings: every reply of the API, in any test, must be as the schema describes it."""

import json
from functools import cache

import jsonschema_rs

from evalsite.api.schema import JSON, document, path_of


def checked(get_response):
    def middleware(request):
        response = get_response(request)
        path = path_of(f"/{getattr(request.resolver_match, 'route', '')}")
        method = request.method.lower()
        if path.startswith("/api/") and method in document()["paths"].get(path, {}) and response.status_code < 500:
            problems = list(departures(path, method, response))
            assert not problems, f"{request.method} {path} departs from the schema: {problems[:5]}"
        return response

    return middleware


def departures(path, method, response):
    status, media = str(response.status_code), response.get("Content-Type", "").partition(";")[0]
    stated = document()["paths"][path][method]["responses"].get(status)
    if stated is None:
        yield f"the status is {status}"
    elif "content" not in stated:
        yield from ["there is a body"] if response.content else []
    elif not stated["content"].keys() & {media, "*/*"}:
        yield f"the content type is {media}"
    elif media == JSON and JSON in stated["content"]:
        for error in validator(path, method, status).iter_errors(json.loads(response.content)):
            yield f"{error.instance_path}: {error.message[-300:]}"


@cache
def validator(path, method, status):
    schema = document()["paths"][path][method]["responses"][status]["content"][JSON]["schema"]
    return jsonschema_rs.Draft202012Validator(schema | {"components": closed_components()}, validate_formats=True)


@cache
def closed_components():
    """The published schema allows more fields, so that one can be added. Here a field that it lacks is a fault."""
    schemas = document()["components"]["schemas"]
    return {"schemas": {name: {"additionalProperties": False} | schema for name, schema in schemas.items()}}
