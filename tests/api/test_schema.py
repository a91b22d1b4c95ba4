import re
from collections import Counter
from dataclasses import is_dataclass
from typing import get_origin

import pytest
import schemathesis
from django.http import JsonResponse
from typing_extensions import is_typeddict

from evalsite.api.schema import JSON, METHODS, REFS, document
from evalsite.api.shapes import (
    signature_of,
)
from evalsite.urls import APPS
from tests.access import table
from tests.support.conformance import departures

OPERATIONS = {
    (method, path): operation
    for path, operations in document()["paths"].items()
    for method, operation in operations.items()
}
HANDLERS = [
    getattr(route.callback.view_class, method)
    for app in APPS.values()
    for route in getattr(app, "api", [])
    for method in METHODS
    if hasattr(route.callback.view_class, method)
]


def parameters(method, path):
    return {one["name"]: one for one in OPERATIONS[method, f"/api/v1/{path}"]["parameters"]}


def test_the_schema_needs_no_key_and_is_valid_openapi(client):
    schemathesis.openapi.from_dict(client.get("/api/v1/openapi.json").json()).validate()


def test_every_handler_states_its_reply():
    def stated(reply):
        shape = get_origin(reply.shape) or reply.shape
        return reply.status == 204 or reply.media or is_typeddict(shape) or is_dataclass(shape)

    assert [handler for handler in HANDLERS if not all(map(stated, signature_of(handler).replies))] == []


def test_no_handler_reads_a_body_that_its_signature_lacks():
    assert not [handler for handler in HANDLERS if "data" in handler.__code__.co_names]


def test_every_operation_has_a_short_name_of_its_own():
    names = Counter(operation["operationId"] for operation in OPERATIONS.values())
    assert [name for name, count in names.items() if count > 1 or not 0 < len(name) <= 40] == []


def test_the_roles_are_those_that_the_access_tests_prove():
    for line in (line for line in table.lines() if line.address.startswith("/api/v1/") and line.reader != "anyone"):
        url = line.address.partition("?")[0]
        path = next(path for path in document()["paths"] if re.fullmatch(re.sub(r"{\w+}", "[^/]+", path), url))
        for method, operation in document()["paths"][path].items():
            least = line.reader if method == "get" else line.writer
            assert "+".join(way["key"][0] for way in operation["security"]) == least.replace("+app", "+application")


def test_a_list_has_its_filters_and_its_paging():
    stated = parameters("get", "experiments/{id}/cells")
    assert list(stated) == ["id", "revision", "column", "status", "position", "limit", "cursor"]
    assert stated["status"]["schema"]["enum"] == ["passed", "failed", "errored", "unscored", "pending"]
    reply = OPERATIONS["get", "/api/v1/experiments/{id}/cells"]["responses"]["200"]
    assert reply["content"][JSON]["schema"] == {"$ref": f"{REFS}CellPage"}


def test_an_import_is_multipart():
    body = OPERATIONS["post", "/api/v1/datasets/import"]["requestBody"]["content"]["multipart/form-data"]["schema"]
    assert (body["required"], body["properties"]["file"]["format"]) == (["file", "name"], "binary")


@pytest.mark.parametrize(
    ("body", "status", "fault"),
    [
        ({"ok": True, "message": "", "known_models": [], "more": 1}, 200, "more"),
        ({"ok": 1, "message": "", "known_models": []}, 200, "boolean"),
        ({"ok": True, "message": ""}, 200, "known_models"),
        ({}, 418, "418"),
    ],
)
def test_a_reply_that_departs_from_the_schema_is_noticed(body, status, fault):
    [found] = departures("/api/v1/providers/{name}/test", "post", JsonResponse(body, status=status))
    assert fault in found
