import hashlib
from typing import Any

from history.fields import json_text


def fingerprint(content: Any) -> str:
    """The SHA-256 of JSON content. The order of keys counts, so sort those whose order reaches no model."""
    return hashlib.sha256(json_text(content).encode()).hexdigest()
