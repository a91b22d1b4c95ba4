"""OTLP's two encodings of an export request, and of the replies to it."""

import json
import math
from base64 import b64encode
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from google.protobuf.json_format import MessageToJson
from google.protobuf.message import DecodeError, Message
from google.rpc.status_pb2 import Status
from opentelemetry.proto.collector.trace.v1 import trace_service_pb2 as service
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue

from history.crowding import CrowdedError, check_containers
from history.storable import TOO_DEEP
from traces.allowance import DETAILS, Allowance, check_messages
from traces.spans import SentSpan

PROTOBUF = "application/x-protobuf"
JSON = "application/json"
EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
FAILED = 2


class UndecodableError(ValueError):
    pass


def decode(body: bytes, content_type: str) -> list[SentSpan]:
    """Raises CrowdedError past a limit, and otherwise UndecodableError."""
    try:
        return list((_from_json if content_type == JSON else _from_protobuf)(body, Allowance()))
    except CrowdedError:
        raise
    except (DecodeError, ValueError, OverflowError, RecursionError) as error:
        cause = TOO_DEEP if isinstance(error, RecursionError) else str(error)[:200]
        raise UndecodableError(f"The body is not an OTLP export request: {cause}") from None


def success(content_type: str, rejected: list[str]) -> bytes:
    reply = service.ExportTraceServiceResponse()
    if rejected:
        reply.partial_success.rejected_spans = len(rejected)
        reply.partial_success.error_message = " ".join(list(dict.fromkeys(rejected))[:5])
    return _encode(reply, content_type)


def failure(content_type: str, message: str) -> bytes:
    return _encode(Status(message=message), content_type)


def _encode(message: Message, content_type: str) -> bytes:
    return MessageToJson(message, indent=None).encode() if content_type == JSON else message.SerializeToString()


def _times(start: int, end: int) -> tuple[datetime, datetime]:
    """Zero is how OTLP says that a time is missing."""
    started_at = _time(start or end) if start or end else datetime.now(UTC)
    return started_at, max(started_at, _time(end))


def _time(nanoseconds: int) -> datetime:
    return EPOCH + timedelta(0, 0, nanoseconds // 1000)


def _event(name: str, nanoseconds: int, attributes: dict[str, Any]) -> dict[str, Any]:
    return {"name": name, "at": _time(nanoseconds).isoformat(), "attributes": attributes}


def _double(number: float) -> float | str:
    return number if math.isfinite(number) else json.dumps(number)


def _from_protobuf(body: bytes, allowance: Allowance) -> Iterator[SentSpan]:
    check_messages(body, service.ExportTraceServiceRequest.DESCRIPTOR)
    for group in service.ExportTraceServiceRequest.FromString(body).resource_spans:
        resource = _attributes(group.resource.attributes)
        allowance.take_spans(sum(len(scope.spans) for scope in group.scope_spans), resource)
        for scope in group.scope_spans:
            for span in scope.spans:
                allowance.take(len(span.events) + len(span.links), DETAILS)
                yield SentSpan(
                    span.trace_id.hex(),
                    span.span_id.hex(),
                    span.parent_span_id.hex(),
                    span.name,
                    *_times(span.start_time_unix_nano, span.end_time_unix_nano),
                    attributes=resource | _attributes(span.attributes),
                    failed=span.status.code == FAILED,
                    error=span.status.message,
                    events=[
                        _event(each.name, each.time_unix_nano, _attributes(each.attributes)) for each in span.events
                    ],
                    links=[{"trace_id": link.trace_id.hex(), "span_id": link.span_id.hex()} for link in span.links],
                )


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, Any]:
    return {pair.key: pair.value.string_value or _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match value.WhichOneof("value"):
        case "string_value" | "int_value" | "bool_value" as name:
            return getattr(value, name)
        case "double_value":
            return _double(value.double_value)
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "bytes_value":
            return b64encode(value.bytes_value).decode()
    return None


def _from_json(body: bytes, allowance: Allowance) -> Iterator[SentSpan]:
    """Not by protobuf's own JSON reader, which takes the hex ids for base64, and is ten times as slow."""
    check_containers(body.decode("latin-1"))
    request = _get({"the body": json.loads(body or "{}")}, "the body", dict)
    for group in _objects(request, "resourceSpans"):
        resource = _json_attributes(_get(group, "resource", dict))
        scopes = _objects(group, "scopeSpans")
        allowance.take_spans(sum(len(_get(scope, "spans", list)) for scope in scopes), resource)
        for scope in scopes:
            for span in _objects(scope, "spans"):
                events, links = _objects(span, "events"), _objects(span, "links")
                allowance.take(len(events) + len(links), DETAILS)
                status = _get(span, "status", dict)
                yield SentSpan(
                    _get(span, "traceId", str),
                    _get(span, "spanId", str),
                    _get(span, "parentSpanId", str),
                    _get(span, "name", str),
                    *_times(_whole(span, "startTimeUnixNano"), _whole(span, "endTimeUnixNano")),
                    attributes=resource | _json_attributes(span),
                    failed=status.get("code") in (FAILED, "STATUS_CODE_ERROR"),
                    error=_get(status, "message", str),
                    events=[
                        _event(_get(event, "name", str), _whole(event, "timeUnixNano"), _json_attributes(event))
                        for event in events
                    ],
                    links=[_json_link(link) for link in links],
                )


def _json_link(holder: dict[str, Any]) -> dict[str, str]:
    return {"trace_id": _get(holder, "traceId", str).lower(), "span_id": _get(holder, "spanId", str).lower()}


def _json_attributes(holder: dict[str, Any], name: str = "attributes") -> dict[str, Any]:
    return {_get(pair, "key", str): _json_value(_get(pair, "value", dict)) for pair in _objects(holder, name)}


def _json_value(value: dict[str, Any]) -> Any:
    for name, inner in value.items():
        match name:
            case _ if inner is None:
                continue
            case "stringValue" | "bytesValue":
                return _get(value, name, str)
            case "intValue":
                return _whole(value, name)
            case "boolValue":
                return _get(value, name, bool)
            case "doubleValue":
                return _double(float(str(inner)))
            case "arrayValue":
                return [_json_value(item) for item in _objects(_get(value, name, dict), "values")]
            case "kvlistValue":
                return _json_attributes(_get(value, name, dict), "values")
    return None


def _get(holder: dict[str, Any], name: str, kind: type) -> Any:
    """Null and absent both mean the empty value."""
    value = holder.get(name)
    if value is None:
        return kind()
    if not isinstance(value, kind):
        wanted = {dict: "an object", list: "a list", str: "a string", bool: "true or false"}[kind]
        raise ValueError(f"{name} must be {wanted}.")
    return value


def _objects(holder: dict[str, Any], name: str) -> list[dict[str, Any]]:
    items: list[Any] = _get(holder, name, list)
    if set(map(type, items)) - {dict}:
        raise ValueError(f"{name} must hold objects.")
    return items


def _whole(holder: dict[str, Any], name: str) -> int:
    """A 64-bit integer, which comes as a string or as a number."""
    try:
        number = int(holder.get(name) or 0)
        if -(2**63) <= number < 2**64:
            return number
    except (TypeError, ValueError):
        pass
    raise ValueError(f"{name} must be a 64-bit integer.")
