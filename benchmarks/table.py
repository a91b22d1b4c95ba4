"""The one table that every benchmark adds its lines to."""

from typing import NamedTuple

WIDTHS = (64, 52, 28)
VERDICTS = {True: "met", False: "MISSED", None: ""}


class Line(NamedTuple):
    work: str
    result: str
    target: str = ""
    met: bool | None = None  # None where there is no target

    def __str__(self) -> str:
        cells = "  ".join(map(str.ljust, (self.work, self.result, self.target), WIDTHS))
        return f"{cells}  {VERDICTS[self.met]}".rstrip()
