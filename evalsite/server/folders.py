"""Where Evalsite keeps its data, its secrets and the programs that it fetches."""

import hashlib
import os
import secrets
from pathlib import Path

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
    """Make the data folder and its secrets, unless they exist."""
    data.mkdir(mode=0o700, parents=True, exist_ok=True)
    with FileLock(data / "secrets.lock"):
        if (data / SECRETS).exists():
            return
        draft = data / f"{SECRETS}.new"
        draft.touch(mode=0o600)
        with draft.open("w") as file:
            print(f"EVALSITE_SECRET_KEY={secrets.token_urlsafe(48)}", file=file)
            print(f"EVALSITE_ENCRYPTION_KEY={Fernet.generate_key().decode()}", file=file, flush=True)
            os.fsync(file.fileno())
        draft.rename(data / SECRETS)
