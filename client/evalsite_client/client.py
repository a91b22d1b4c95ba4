import os
from pathlib import Path
from typing import Any, Self

from evalsite_client.connection import Connection
from evalsite_client.evaluating import Evaluating
from evalsite_client.prompts import PromptCache, Prompts


class Client(Evaluating, Prompts):
    """One project on one server. Threads may share it."""

    def __init__(
        self,
        url: str | None = None,
        api_key: str | None = None,
        *,
        timeout: float = 300,
        retries: int = 5,
        cache_dir: str | os.PathLike[str] | None = None,
    ) -> None:
        self.connection = Connection(url, api_key, timeout, retries)
        self.prompt_cache = PromptCache(self.connection, Path(cache_dir) if cache_dir else None)

    def request(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        """Any other endpoint, by its path below /api/v1."""
        return self.connection.call(method.upper(), path, body, params=query or None)

    def close(self) -> None:
        self.connection.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
