"""Reading a provider's JSON, any part of which may be missing or of another type."""

from typing import Any


def object_of(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def first_of(value: Any) -> Any:
    return value[0] if isinstance(value, list) and value else None


def text_of(value: Any) -> str:
    if isinstance(value, list):
        return "".join(text for part in value if isinstance(text := object_of(part).get("text"), str))
    return value if isinstance(value, str) else ""


def count_of(value: Any) -> int | None:
    return int(value) if type(value) in (int, float) and 0 <= value < 10**9 else None


def objects_of(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def amount_of(value: Any) -> float | None:
    return float(value) if isinstance(value, int | float) and 0 <= value < 1e6 else None


def tier_of(holder: dict[str, Any], name: str) -> dict[str, str]:
    return {name: tier} if (tier := text_of(holder.get(name))) else {}
