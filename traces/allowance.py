"""What one request may hold. It is counted before it is built, as a few bytes on the wire can become gigabytes."""

from collections import Counter
from typing import Any

from google.protobuf.message import DecodeError

from history.crowding import MAX_CONTAINERS, CrowdedError
from history.fields import json_text

SPANS, DETAILS, MESSAGES = "spans", "events and links", "protobuf messages"
SHARED = "characters of resource attributes, counted once for each span"
LIMITS = {SPANS: 100_000, DETAILS: 1_000_000, SHARED: 128_000_000, MESSAGES: MAX_CONTAINERS}
KINDS = {"Span": SPANS, "Event": DETAILS, "Link": DETAILS}
HARMLESS_BYTES = 4 * 2**20  # counting takes longer than parsing, so it is kept for bodies that could fill memory
VARINT, DELIMITED, FIXED_SIZES = 0, 2, {1: 8, 5: 4}  # protobuf's wire types


class Allowance:
    def __init__(self) -> None:
        self.used: Counter[str] = Counter()

    def take(self, count: int, what: str) -> None:
        self.used[what] += count
        if self.used[what] > LIMITS[what]:
            raise CrowdedError(f"A request may hold {LIMITS[what]:,} {what}.")

    def take_spans(self, count: int, resource: dict[str, Any]) -> None:
        if count:
            self.take(count, SPANS)
            self.take(count * len(json_text(resource)), SHARED)


def check_messages(body: bytes, descriptor: Any) -> None:
    """Protobuf's own parser has no limit, and gives a two-byte span two hundred bytes of memory."""
    if len(body) > HARMLESS_BYTES:
        try:
            _count(body, 0, len(body), descriptor, Allowance())
        except IndexError:
            raise DecodeError("it is cut short") from None


def _count(body: bytes, at: int, end: int, descriptor: Any, allowance: Allowance) -> None:
    fields = descriptor.fields_by_number
    while at < end:
        tag, at = _varint(body, at)
        if (wire_type := tag & 7) == DELIMITED:
            size, at = _varint(body, at)
            if (field := fields.get(tag >> 3)) and (inner := field.message_type):
                allowance.take(1, KINDS.get(inner.name, MESSAGES))
                if size:
                    _count(body, at, at + size, inner, allowance)
            at += size
        elif wire_type == VARINT:
            _, at = _varint(body, at)
        elif wire_type in FIXED_SIZES:
            at += FIXED_SIZES[wire_type]
        else:
            raise DecodeError("it has a field of an unknown type")


def _varint(body: bytes, at: int) -> tuple[int, int]:
    """Its value, and where the next thing starts."""
    if body[at] < 128:
        return body[at], at + 1
    value = 0
    for place in range(10):
        value |= (body[at + place] & 127) << 7 * place
        if body[at + place] < 128:
            return value, at + place + 1
    raise DecodeError("it has a number of over 64 bits")
