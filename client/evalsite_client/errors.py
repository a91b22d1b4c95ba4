from collections.abc import Mapping
from typing import Any


class EvalsiteError(Exception):
    """A request failed. `fields` has the server's messages by field, and `status` is None if it gave no reply."""

    def __init__(self, message: str, status: int | None = None, fields: Mapping[str, list[str]] | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.fields = dict(fields or {})


class UnavailableError(EvalsiteError):
    """The server could not be reached, or could not answer. The same request may work later."""


class NotIngestedError(EvalsiteError):
    """The task ran, but its outputs were not stored. `ingest_experiment(**error.request)` sends them again."""

    request: dict[str, Any]
