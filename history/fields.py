import json
import re
from typing import Any

from django.db import models

COMPACT = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"))  # `json.dumps` would make one for each call
REORDERING = re.compile("[\u202a-\u202e\u2066-\u2069]")  # left open in a name, one turns the words after it round


def json_text(value: Any) -> str:
    return COMPACT.encode(value)


def indented(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, indent=2)


def as_text(value: Any) -> str:
    """Text as it is, and anything else as JSON."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class OrderedJSONField(models.JSONField):
    """JSON that keeps the order of its keys, which `jsonb` does not. It has none of `jsonb`'s lookups."""

    def db_type(self, connection: Any) -> str:
        return "json"

    def get_db_prep_value(self, value: Any, connection: Any, prepared: bool = False) -> Any:
        return json_text(value)

    def from_db_value(self, value: Any, expression: Any, connection: Any) -> Any:
        return value  # psycopg has decoded it
