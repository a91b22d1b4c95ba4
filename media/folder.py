from pathlib import Path
from typing import Any
from uuid import uuid4

from django.core.files.storage import FileSystemStorage


class FolderStorage(FileSystemStorage):
    """Like S3, it replaces a file in one step, so no reader and no crash meets half of one."""

    def __init__(self, **options: Any) -> None:
        super().__init__(allow_overwrite=True, file_permissions_mode=0o600, **options)

    def _save(self, name: str, content: Any) -> str:
        part = super()._save(f"{name}.{uuid4().hex}", content)  # type: ignore[misc]
        Path(self.path(part)).replace(self.path(name))
        return name

    def read_span(self, name: str, span: range) -> bytes:
        with self.open(name) as file:
            file.seek(span.start)
            return bytes(file.read(len(span)))
