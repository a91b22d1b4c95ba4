"""Where Evalsite keeps its data, its secrets and the programs that it fetches."""

import hashlib
import os
import secrets
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import IO

import platformdirs
from cryptography.fernet import Fernet
from filelock import FileLock

SECRETS = "secrets.env"
ADDRESS = "address"  # where `serve` last listened, for the links that other commands print


def is_root() -> bool:
    return os.geteuid() == 0


def data_folder() -> Path:
    default = "/var/lib/evalsite" if is_root() else platformdirs.user_data_dir("evalsite")
    return Path(os.environ.get("EVALSITE_DATA_DIR") or default).expanduser().resolve()


def cache_folder() -> Path:
    # The account that runs PostgreSQL for root cannot enter root's home.
    return Path("/var/cache/evalsite") if is_root() else platformdirs.user_cache_path("evalsite")


def socket_folder(data: Path) -> Path:
    # Not inside the data folder, whose path may be longer than the 100 bytes that a socket's may have.
    return cache_folder() / "sockets" / hashlib.sha256(bytes(data)).hexdigest()[:12]


def prepare(data: Path) -> None:
    """Make the data folder, and such secrets as neither it nor the environment has."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(data / "secrets.lock"):
        missing = {name: secret for name, secret in new_secrets().items() if name not in os.environ}
        if missing and not (data / SECRETS).exists():
            write_secrets(data, missing)


def new_secrets() -> dict[str, str]:
    return {"EVALSITE_SECRET_KEY": secrets.token_urlsafe(48), "EVALSITE_ENCRYPTION_KEY": Fernet.generate_key().decode()}


def read_secrets(data: Path) -> dict[str, str]:
    return parse_secrets((data / SECRETS).read_text()) if (data / SECRETS).exists() else {}


def write_secrets(data: Path, values: dict[str, str]) -> None:
    """Any other settings in the file are kept."""
    with replacing(data / SECRETS) as draft:
        draft.write(format_secrets(read_secrets(data) | values).encode())


def parse_secrets(text: str) -> dict[str, str]:
    return dict(line.split("=", 1) for line in text.splitlines() if "=" in line)


def format_secrets(values: dict[str, str]) -> str:
    return "".join(f"{name}={value}\n" for name, value in values.items())


def set_aside(path: Path) -> Path:
    """A copy of a file that is about to be replaced, and may be the only one of its kind."""
    kept = path.with_name(f"{path.name}.{datetime.now(UTC):%Y%m%d-%H%M%S}.old")
    with path.open("rb") as original, replacing(kept) as copy:
        shutil.copyfileobj(original, copy)
    return kept


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that only its owner can read, which is on disk whole at `path` after the block, or not at all."""
    descriptor, draft = tempfile.mkstemp(prefix=f".{path.name}.", dir=path.parent)
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            os.fsync(descriptor)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    folder = os.open(path.parent, os.O_RDONLY)
    os.fsync(folder)
    os.close(folder)
