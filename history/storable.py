"""The one rule for what PostgreSQL cannot store: NUL and lone surrogates become U+FFFD, and the record is flagged."""

import math
import re
from typing import Any, TypeVar, cast

MAX_DEPTH = 64
TOO_DEEP = f"Values may be nested {MAX_DEPTH} levels deep."
UNSTORABLE = re.compile("[\x00\ud800-\udfff]")

T = TypeVar("T")


def storable(value: T) -> tuple[T, bool]:
    """Return the text or JSON value as it will be stored, and whether any character had to be replaced.

    Raises ValueError for what JSON itself cannot hold.
    """
    cleaned = _clean(value, MAX_DEPTH)
    return cast(T, cleaned), cleaned != value


def _clean(value: Any, depth: int) -> Any:
    if isinstance(value, str):
        return value if value.isascii() and "\x00" not in value else UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, float) and not math.isfinite(value):
        raise ValueError("JSON has no NaN or infinite numbers.")
    if not isinstance(value, dict | list):
        return value
    if not depth:
        raise ValueError(TOO_DEEP)
    if isinstance(value, list):
        return [_clean(item, depth - 1) for item in value]
    return {_clean(key, 0): _clean(item, depth - 1) for key, item in value.items()}
