"""The processes that `serve` and `worker` supervise. Each leads a process group, which lives and dies as one."""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

STOP_SECONDS = 5


class Child:
    def __init__(self, *arguments: str, keep_open: tuple[int, ...] = ()) -> None:
        self.arguments = arguments
        self.keep_open = keep_open
        self.process: subprocess.Popen[bytes] | None = None

    def start(self, *this_time: str) -> subprocess.Popen[bytes]:
        self._kill_group()
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "evalsite", *self.arguments, *this_time, "--supervised"],
            stdin=subprocess.PIPE,
            pass_fds=self.keep_open,
            start_new_session=True,
        )
        return self.process

    @property
    def running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            with suppress(subprocess.TimeoutExpired):
                self.process.wait(STOP_SECONDS)
        self._kill_group()

    def _kill_group(self) -> None:
        if self.process:
            with suppress(ProcessLookupError):
                os.killpg(self.process.pid, signal.SIGKILL)
            self.process.communicate()
            self.process = None


def die_with_supervisor() -> None:
    """Our standard input is a pipe from the supervisor, and closes however that ends, `kill -9` included."""

    def watch() -> None:
        os.read(0, 1)
        os.killpg(0, signal.SIGKILL)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def until_stopped() -> Iterator[ExitStack]:
    """Ctrl-C or SIGTERM ends the block quietly, and unwinds the stack."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        yield stack


def ignore_signals() -> None:
    """A second Ctrl-C must not leave half of the processes running."""
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.SIG_IGN)
