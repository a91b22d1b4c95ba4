import hashlib
import json
import logging
import re
import time
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Any, Self
from uuid import uuid4

from evalsite_client.connection import Connection, given, segment
from evalsite_client.encoding import to_json
from evalsite_client.errors import EvalsiteError

FRESH_SECONDS = 60
REFRESH_SECONDS = 2
OWN_FIELDS = {"detail", "name", "label", "version"}
# The server's rule, so that an application sends what its experiments did.
VARIABLE = re.compile(r"""\{\{([ \t]*+[^\s{}"'][^{}"\n]*+)\}\}""")

logger = logging.getLogger("evalsite_client")


@dataclass(frozen=True)
class Prompt:
    name: str
    version: int
    version_hash: str
    messages: list[dict[str, Any]]
    model: str
    params: dict[str, Any]
    variables: list[str]

    @classmethod
    def read(cls, reply: Mapping[str, Any]) -> Self:
        return cls(**{field.name: reply[field.name] for field in fields(cls)})

    def compile(self, values: Mapping[str, Any] | None = None, /, **named: Any) -> list[dict[str, Any]]:
        """The messages, with each `{{name}}` replaced once by its value."""
        known = {**(values or {}), **named}

        def value_of(match: re.Match[str]) -> str:
            if (name := match[1].strip()) not in known:
                raise KeyError(f"There is no value for {{{{{name}}}}}.")
            value = known[name] if isinstance(known[name], str) else json.loads(to_json(known[name]))
            return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)

        messages = deepcopy(self.messages)
        for message in messages:
            content = message.get("content")
            if isinstance(content, str):
                message["content"] = VARIABLE.sub(value_of, content)
            elif isinstance(content, list):
                for part in content:
                    if "text" in part:
                        part["text"] = VARIABLE.sub(value_of, part["text"])
        return messages


class PromptCache:
    """The last answer to each address, in memory and, given a folder, on disk to outlast a restart."""

    def __init__(self, connection: Connection, folder: Path | None) -> None:
        self.connection, self.folder = connection, folder
        self.held: dict[str, tuple[Prompt, float]] = {}

    def get(self, path: str, max_age: float) -> Prompt:
        prompt, asked_at = self.held.get(path) or (self._load(path), float("-inf"))
        if prompt and time.monotonic() - asked_at < max_age:
            return prompt
        try:
            if prompt:
                self.held[path] = prompt, time.monotonic()  # other threads go on with it, and do not ask too
            reply = (
                self.connection.attempt("GET", path, REFRESH_SECONDS) if prompt else self.connection.call("GET", path)
            )
        except EvalsiteError as error:
            if _is_withdrawn(error):
                self.held.pop(path, None)
                self._save(path, None)
                raise
            if not prompt:
                raise
            logger.warning("Serving the cached version %s of the prompt %s. %s", prompt.version, prompt.name, error)
        else:
            known, prompt = prompt, Prompt.read(reply)
            if prompt != known:
                self._save(path, prompt)
        self.held[path] = prompt, time.monotonic()
        return prompt

    def _file(self, folder: Path, path: str) -> Path:
        """Named for the key too, because that is what says which project is meant."""
        asked = f"{self.connection.url} {self.connection.http.headers['Authorization']} {path}"
        return folder / f"{hashlib.sha256(asked.encode()).hexdigest()}.json"

    def _load(self, path: str) -> Prompt | None:
        try:
            return Prompt.read(json.loads(self._file(self.folder, path).read_bytes())) if self.folder else None
        except (OSError, ValueError):
            return None

    def _save(self, path: str, prompt: Prompt | None) -> None:
        if not self.folder:
            return
        file, draft = self._file(self.folder, path), self.folder / f"{uuid4()}.tmp"
        try:
            if prompt:
                self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                draft.write_text(to_json(asdict(prompt)), "ascii")
                draft.replace(file)
            else:
                file.unlink(missing_ok=True)
        except OSError as error:
            logger.warning("The prompt cache cannot be written: %s", error)


def _is_withdrawn(error: EvalsiteError) -> bool:
    """In Evalsite's own words. A proxy with nothing behind it may answer 404 too, or redirect to a notice."""
    return error.status in (401, 403, 404) and bool(error.fields) and error.fields.keys() <= OWN_FIELDS


class Prompts:
    connection: Connection
    prompt_cache: PromptCache

    def get_prompt(
        self, name: str, *, label: str = "production", version: int | None = None, max_age: float = FRESH_SECONDS
    ) -> Prompt:
        """The version with that label or number. It is cached, and still served while the server is down."""
        which = f"label={segment(label)}" if version is None else f"version={version}"
        return deepcopy(self.prompt_cache.get(f"/prompts/{segment(name)}?{which}", max_age))

    def push_prompt(
        self,
        name: str,
        messages: Sequence[Mapping[str, Any]],
        *,
        model: str = "",
        params: Mapping[str, Any] | None = None,
        note: str = "",
    ) -> Prompt:
        """Publish the next version, unless the latest says the same."""
        body = given(name=name, messages=messages, model=model, params=params, note=note)
        try:
            latest = Prompt.read(self.connection.call("GET", f"/prompts/{segment(name)}"))
        except EvalsiteError as error:
            if error.status != 404:
                raise
        else:
            if _wording(latest.messages, latest.model, latest.params) == _wording(messages, model, params or {}):
                return latest
        return Prompt.read(self.connection.call("POST", "/prompts", body))


def _wording(messages: Sequence[Mapping[str, Any]], model: str, params: Mapping[str, Any]) -> str:
    """The order of the outer keys reaches no model. That of a schema's does."""
    return to_json([[sorted(message.items()) for message in messages], model, sorted(params.items())])
