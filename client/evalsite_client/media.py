"""Audio and images. A cell holds a reference to one, like `media:audio/wav;<sha256>`."""

import io
import os
import zipfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from evalsite_client.connection import Connection, segment
from evalsite_client.errors import EvalsiteError


class Media:
    connection: Connection

    def upload_media(self, file: str | os.PathLike[str] | bytes) -> str:
        """Store an audio file or an image, and give its reference. Unless a cell holds that, it goes after a day."""
        content = file if isinstance(file, bytes) else Path(file).read_bytes()
        stored = self.connection.call("POST", "/media", repeatable=True, files={"file": ("media", content)})
        return str(stored["reference"])

    def get_media(self, reference: str) -> bytes:
        return bytes(self.connection.call("GET", f"/media/{segment(reference.rpartition(';')[2])}", raw=True))

    def _with_references(self, value: Any) -> Any:
        """The value with each Path in it uploaded, once."""

        @cache
        def upload(path: Path) -> str:
            try:
                return self.upload_media(path)
            except EvalsiteError as error:
                error.args = (f"{path}: {error}",)
                raise

        return _with_paths(value, upload)


def _with_paths(value: Any, change: Callable[[Path], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_paths(item, change) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_with_paths(item, change) for item in value]
    return change(value) if isinstance(value, Path) else value


def zipped(folder: Path) -> bytes:
    """A folder's files, less hidden ones such as .git and .env."""
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            name = path.relative_to(folder)
            if path.is_file() and not any(part.startswith(".") for part in name.parts):
                archive.write(path, name, compresslevel=1)
    return content.getvalue()
