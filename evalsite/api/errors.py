"""A refusal names the field and the cause, whether a serializer or an action made it."""

from collections.abc import Iterator
from typing import Any

from django.core.exceptions import ValidationError
from django.http import HttpRequest, JsonResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework import exceptions
from rest_framework.fields import get_error_detail
from rest_framework.response import Response
from rest_framework.views import exception_handler

from history.storable import storable

WHOLE_REQUEST = ("__all__", "non_field_errors")
STATUSES = {"not_found": 404, "stale": 409, "unanswered": 424}


def explain(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, ValidationError):
        error = exceptions.ValidationError(get_error_detail(error))
    if not isinstance(error, exceptions.ValidationError):
        return exception_handler(error, context)
    problems = list(flatten(error.detail))
    fields: dict[str, list[str]] = {}
    for field, message in problems:
        fields.setdefault(field or "detail", []).append(message)
    statuses = {STATUSES.get(message.code, 400) for _, message in problems}
    return Response(storable(fields)[0], status=statuses.pop() if len(statuses) == 1 else 400)


def flatten(detail: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    """Nested errors as pairs like `("columns[1].model", message)`."""
    if isinstance(detail, dict):
        for key, inner in detail.items():
            step = "" if key in WHOLE_REQUEST else f"[{key}]" if isinstance(key, int) else f".{key}"
            yield from flatten(inner, (path + step).lstrip("."))
    elif isinstance(detail, list):
        for index, inner in enumerate(detail):
            yield from flatten(inner, path if isinstance(inner, str) else f"{path}[{index}]")
    else:
        yield path, detail


@csrf_exempt
def no_such_endpoint(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"detail": f"There is no endpoint {request.path}. Paths have no trailing slash."}, status=404)
