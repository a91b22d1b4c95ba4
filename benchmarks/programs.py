"""The processes that a benchmark starts, and waiting for what they do."""

import resource
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self, TypeVar

import httpx
import psutil

PATIENCE_SECONDS = 240

T = TypeVar("T")


class Program:
    """`python -m`, for the length of a `with` block. `files` is the most that each of its processes may have open."""

    url = ""

    def __init__(
        self, arguments: list[str], environment: dict[str, str], log: Path | None = None, files: int | None = None
    ) -> None:
        self.arguments, self.environment, self.log, self.files = arguments, environment, log, files

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._popen.terminate()
        self._popen.wait()

    def start(self) -> None:
        command = [sys.executable, "-m", *self.arguments]
        with ExitStack() as stack:
            errors = stack.enter_context(self.log.open("ab")) if self.log else None
            self._popen = subprocess.Popen(command, env=self.environment, stdout=subprocess.DEVNULL, stderr=errors)
        self.process = psutil.Process(self._popen.pid)
        if self.files:
            self.process.rlimit(resource.RLIMIT_NOFILE, (self.files, self.files))

    def restart(self) -> None:
        """Once it has been killed."""
        self._popen.wait()
        self.start()

    def part(self, word: str) -> list[psutil.Process]:
        """The child with that word in its command, and all below it. Empty between its death and its next start."""
        for child in self.process.children():
            with suppress(psutil.NoSuchProcess):
                if word in [Path(argument).name for argument in child.cmdline()]:
                    return [child, *child.children(recursive=True)]
        return []

    def await_answer(self, path: str) -> None:
        def answers() -> bool:
            if self._popen.poll() is not None:
                sys.exit(f"{' '.join(self.arguments)} has ended.")
            with suppress(httpx.TransportError):
                return httpx.get(self.url + path, trust_env=False).is_success
            return False

        until(answers, f"{self.arguments[0]} answers")


def listening(arguments: list[str], environment: dict[str, str], log: Path | None = None) -> Program:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    program = Program([*arguments, "--port", str(port)], environment, log)
    program.url = f"http://127.0.0.1:{port}"
    return program


def cpu_seconds(processes: list[psutil.Process]) -> float:
    total = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])  # its own, and that of children that have ended
    return total


def until(look: Callable[[], T | None], what: str, seconds: float = PATIENCE_SECONDS) -> T:
    """The first truthy value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (value := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"After {seconds:g} s, still waiting until {what}.")
        time.sleep(0.1)
    return value
