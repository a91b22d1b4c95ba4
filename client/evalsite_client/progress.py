"""A bar that redraws itself in a terminal, and a plain line now and then in a log."""

import os
import shutil
import sys
import time
from typing import Self

from evalsite_client.text import printable

REDRAW_SECONDS = 0.1
LOG_SECONDS = 15
BAR = 24


def is_terminal(stream: object) -> bool:
    return getattr(stream, "isatty", bool)() and os.environ.get("TERM") != "dumb" and not os.environ.get("CI")


class Progress:
    def __init__(self, label: str, shown: bool) -> None:
        self.label, self.shown, self.live = label, shown, is_terminal(sys.stderr)
        self.started = self.drawn = time.monotonic()
        self.done = self.total = self.errored = 0
        self.note = ""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self.total:
            self._draw(f"in {_duration(time.monotonic() - self.started)}", "\n")

    def update(self, done: int, total: int, errored: int, note: str = "") -> None:
        self.done, self.total, self.errored, self.note = done, total, errored, note
        now = time.monotonic()
        if total and now - self.drawn >= (REDRAW_SECONDS if self.live else LOG_SECONDS):
            self.drawn = now
            left = f"about {_duration((now - self.started) * (total - done) / done)} left" if done else ""
            self._draw(note or left, "" if self.live else "\n")

    def _draw(self, ending: str, end: str) -> None:
        if not self.shown:
            return
        parts = [f"{self.done:,} of {self.total:,}", f"{self.errored:,} errored" if self.errored else "", ending]
        figures = printable(", ".join(filter(None, parts)))
        if self.live:
            filled = BAR * self.done // self.total
            line = f"{self.label:<8}{'━' * filled}{'·' * (BAR - filled)}  {figures}"
            text = f"\r{line[: shutil.get_terminal_size().columns - 1]}\x1b[K"
        else:
            text = f"{self.label}: {figures}"
        print(text, end=end, file=sys.stderr, flush=True)


def _duration(seconds: float) -> str:
    return f"{seconds:.{int(seconds < 10)}f} s" if seconds < 120 else f"{seconds / 60:.0f} min"
