"""The static files' address changes with them, so a browser may keep them, and draws a page without asking again."""

import hashlib
from importlib.metadata import version
from pathlib import Path

BUNDLING = ("django", "django-htmx")  # their files are served beside ours


def static_url(folder: Path) -> str:
    contents = [path.read_bytes() for path in sorted(folder.rglob("*")) if path.is_file()]
    edition = hashlib.sha256(b"".join([*contents, *(version(name).encode() for name in BUNDLING)]))
    return f"/static/{edition.hexdigest()[:8]}/"
