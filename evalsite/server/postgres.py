"""The private PostgreSQL cluster: no TCP port, and one socket in a folder that only its owner can enter."""

import asyncio
import os
import pwd
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import psycopg
from filelock import FileLock

from evalsite.server import folders

RELEASE = "17"
ACCOUNT = ROLE = "evalsite"
DATABASE = "postgres"
START_SECONDS = 120
SETTINGS = {
    "listen_addresses": "",
    "shared_buffers": "256MB",
    "work_mem": "32MB",
    "max_wal_size": "2GB",
    "random_page_cost": "1.1",
    "jit": "off",
    "default_toast_compression": "lz4",  # several times quicker than the default
    "autovacuum_naptime": "15s",  # until a table that has just filled is analysed, queries on it get poor plans
    "autovacuum_analyze_scale_factor": "0.01",  # as do those on a new project or eval in a table that is large
}


class StartError(Exception):
    """Evalsite cannot start, for a reason that whoever runs it can mend."""


class PrivatePostgres:
    def __init__(self, data: Path, **settings: str) -> None:
        self.cluster = data / "postgres"
        self.log = data / "postgres.log"
        self.sockets = folders.socket_folder(data)
        self.settings = SETTINGS | {"unix_socket_directories": str(self.sockets)} | settings
        self.process: subprocess.Popen[bytes] | None = None

    def start(self) -> None:
        """Start the cluster, first making it or clearing up after a crash. The caller must own the data folder."""
        self._end_leftovers()
        _make_private(self.sockets)
        if not self.cluster.exists():
            self._create()
        options = [f"--{name}={value}" for name, value in self.settings.items()]
        self.process = self._spawn(self.cluster, "postgres", *options)
        deadline = time.monotonic() + START_SECONDS
        while not self._answers():
            if not self.running or time.monotonic() > deadline:
                raise self._failure("PostgreSQL did not start")
            time.sleep(0.05)

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def stop(self) -> None:
        if self.process:
            self.process.send_signal(signal.SIGINT)  # PostgreSQL's "fast" shutdown
            self.process.wait()
        shutil.rmtree(self.sockets, ignore_errors=True)

    def _create(self) -> None:
        # Made aside and renamed, so that an interrupted first start leaves no half of a cluster.
        draft = self.cluster.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        _make_private(draft)
        locale = ["--encoding=UTF8", "--locale=C", "--locale-provider=builtin", "--builtin-locale=C.UTF-8"]
        if self._spawn(draft, "initdb", f"--username={ROLE}", "--auth=trust", *locale).wait():
            raise self._failure("The database could not be created")
        draft.rename(self.cluster)

    def _spawn(self, cluster: Path, program: str, *arguments: str) -> subprocess.Popen[bytes]:
        account = _account()
        # The account may be barred from the folders above the cluster. Starting inside it, and naming it
        # through /proc, needs none of their permissions loosened.
        location = "/proc/self/cwd" if account and sys.platform == "linux" else str(cluster)
        self.log.touch(mode=0o600)
        with self.log.open("ab") as log:
            return subprocess.Popen(
                [_programs() / program, "-D", location, *arguments],
                cwd=cluster,
                env={"PATH": os.defpath, "LC_ALL": "C"},
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
                user=account.pw_uid if account else None,
                group=account.pw_gid if account else None,
                extra_groups=[] if account else None,
            )

    def _end_leftovers(self) -> None:
        """End the processes, and remove the locks, that outlived a killed Evalsite."""
        leftovers = [
            process
            for process in psutil.process_iter(["name", "cwd"])
            if process.info["name"] == "postgres" and process.info["cwd"] == str(self.cluster)
        ]
        for process in leftovers:
            with suppress(psutil.NoSuchProcess):
                process.kill()  # what was committed is in the log, which the next start replays
        psutil.wait_procs(leftovers, timeout=2)
        (self.cluster / "postmaster.pid").unlink(missing_ok=True)
        shutil.rmtree(self.sockets, ignore_errors=True)

    def _answers(self) -> bool:
        with suppress(psycopg.OperationalError), psycopg.connect(host=str(self.sockets), user=ROLE, dbname=DATABASE):
            return True
        return False

    def _failure(self, what: str) -> StartError:
        last_lines = self.log.read_text(errors="replace").splitlines()[-5:]
        return StartError("\n".join([f"{what}. The end of {self.log}:", *last_lines]))


def _account() -> pwd.struct_passwd | None:
    """Who runs PostgreSQL when we are root, as which it refuses to run."""
    if not folders.is_root():
        return None
    with suppress(KeyError):
        return pwd.getpwnam(ACCOUNT)
    subprocess.run(["/usr/sbin/useradd", "--system", "--no-create-home", "--shell=/bin/false", ACCOUNT], check=True)
    return pwd.getpwnam(ACCOUNT)


def _make_private(folder: Path) -> None:
    folder.parent.mkdir(parents=True, exist_ok=True)
    folder.mkdir(mode=0o700)
    if account := _account():
        os.chown(folder, account.pw_uid, account.pw_gid)


def _programs() -> Path:
    """The folder of PostgreSQL's programs, fetched from conda-forge the first time."""
    prefix = folders.cache_folder() / f"postgresql-{RELEASE}"
    with FileLock(prefix.with_suffix(".lock")):
        if not (prefix / "complete").exists():
            print(f"Fetching PostgreSQL {RELEASE} from conda-forge ...", file=sys.stderr, flush=True)
            try:
                asyncio.run(_fetch(prefix))
            except Exception as error:  # rattler's errors share no base class
                raise StartError(
                    f"PostgreSQL could not be fetched: {error}\nSet DATABASE_URL to use your own."
                ) from error
            (prefix / "complete").touch()
    return prefix / "bin"


async def _fetch(prefix: Path) -> None:
    import rattler  # slow to import, and needed once

    downloads = prefix.with_suffix(".downloads")
    packages = await rattler.solve(
        ["conda-forge"],
        [f"postgresql {RELEASE}.*"],
        gateway=rattler.Gateway(cache_dir=downloads),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(packages, prefix, cache_dir=downloads, show_progress=False)
    shutil.rmtree(downloads)
