"""OTLP over HTTP. Exporters retry a 503 but drop the batch on a 500, and take a redirect for a delivery."""

import gzip
import logging
import zlib
from io import BytesIO
from typing import Any, cast

from django.core.exceptions import PermissionDenied
from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse
from django.views.decorators.csrf import csrf_exempt
from rest_framework.exceptions import AuthenticationFailed

from evalsite.api.keys import KeyAuthentication
from history.crowding import CrowdedError
from traces import otlp
from traces.actions.intake import require_sender, store_spans

MAX_BYTES = 64 * 2**20  # the most that OpenTelemetry's Python exporter sends

_ENCODED: dict[str, Any] = {otlp.PROTOBUF: {}, otlp.JSON: {"schema": {"type": "object"}}}
_STATUSES = {
    200: "Stored. `partialSuccess` counts any spans that were left out.",
    400: "The body cannot be decoded.",
    401: "The key is missing, unknown or revoked.",
    403: "The key's role is too low.",
    413: "There are too many bytes or spans.",
    415: "The content type or encoding is not known.",
    503: "The database is away. Send it again.",
}
OPERATION = {  # its part of the schema, since its shapes are OpenTelemetry's
    "operationId": "send_spans",
    "summary": "Send spans",
    "description": "OTLP/HTTP: an `ExportTraceServiceRequest`, as protobuf or JSON, which may be gzipped.",
    "externalDocs": {"url": "https://opentelemetry.io/docs/specs/otlp/"},
    "tags": ["traces"],
    "security": [{"key": ["editor"]}, {"key": ["application"]}],
    "parameters": [],
    "requestBody": {"required": True, "content": _ENCODED},
    "responses": {str(status): {"description": words, "content": _ENCODED} for status, words in _STATUSES.items()},
}

logger = logging.getLogger(__name__)


class RefusalError(Exception):
    def __init__(self, status: int, message: str, **headers: str) -> None:
        self.status, self.message, self.headers = status, message, headers


@csrf_exempt
def export(request: HttpRequest) -> HttpResponse:
    content_type = otlp.PROTOBUF if request.content_type == otlp.PROTOBUF else otlp.JSON
    try:
        return HttpResponse(otlp.success(content_type, _take(request)), content_type)
    except RefusalError as error:
        refusal = error
    except AuthenticationFailed as error:
        refusal = RefusalError(401, str(error), **{"WWW-Authenticate": "Bearer"})
    except PermissionDenied as error:
        refusal = RefusalError(403, str(error))
    except CrowdedError as error:
        refusal = RefusalError(413, str(error))
    except otlp.UndecodableError as error:
        refusal = RefusalError(400, str(error))
    except (OperationalError, InterfaceError) as error:
        logger.warning("Spans could not be stored: %s", error)
        refusal = RefusalError(503, "The database is not available just now. Send this again.", **{"Retry-After": "1"})
    body = otlp.failure(content_type, refusal.message)
    return HttpResponse(body, content_type, refusal.status, headers=refusal.headers)


def _take(request: HttpRequest) -> list[str]:
    if request.method != "POST":
        raise RefusalError(405, "Send spans with POST.", Allow="POST")
    _, actor = KeyAuthentication().authenticate(cast(Any, request))
    require_sender(actor)
    if request.content_type not in (otlp.PROTOBUF, otlp.JSON):
        raise RefusalError(415, f"Content-Type must be {otlp.PROTOBUF} or {otlp.JSON}.")
    return store_spans(otlp.decode(_body(request), request.content_type), actor=actor)


def _body(request: HttpRequest) -> bytes:
    body = _limited(request.read(MAX_BYTES + 1))
    encoding = request.headers.get("Content-Encoding", "identity").lower()
    try:
        match encoding:
            case "identity":
                return body
            case "gzip":
                return _limited(gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_BYTES + 1))
            case "deflate":  # not in the specification, but a setting of the Python exporter and the Collector
                return _inflated(body)
    except (OSError, EOFError, zlib.error) as error:
        raise RefusalError(400, f"The body is not valid {encoding}: {error}") from None
    raise RefusalError(415, "Content-Encoding must be gzip or deflate, or be left out.")


def _inflated(body: bytes) -> bytes:
    inflater = zlib.decompressobj()
    inflated = _limited(inflater.decompress(body, MAX_BYTES + 1))
    if not inflater.eof:
        raise EOFError("it breaks off.")
    return inflated


def _limited(body: bytes) -> bytes:
    if len(body) > MAX_BYTES:
        raise RefusalError(413, f"A request may hold {MAX_BYTES >> 20} MB of spans, also once it is unpacked.")
    return body
