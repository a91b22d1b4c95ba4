"""Figures and other people's text, as the reports show them."""

import re

# Controls, the marks that reorder a line, and what XML cannot hold.
UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
CI_COMMAND = re.compile(r"##(?=(vso)?\[)")  # GitHub's and Azure's runners obey these anywhere in a line


def printable(text: str, length: int = 1000) -> str:
    """One line, which a terminal or a CI runner will show and not obey."""
    line = CI_COMMAND.sub("## ", UNPRINTABLE.sub("\ufffd", " ".join(text.split())))
    return line if len(line) <= length else f"{line[: length - 1]}…"


def percent(rate: float | None) -> str:
    return "–" if rate is None else f"{rate:.1%}"


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'s' * (count != 1)}"
