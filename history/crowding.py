"""Three bytes of JSON, `{},`, take seventy in memory. So a text's parts are counted before it is parsed."""

import re

MAX_CONTAINERS = 10_000_000
STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?', re.DOTALL)


class CrowdedError(ValueError):
    """It holds too many of something. The message names the limit."""


def check_containers(text: str) -> None:
    if has_more_than(MAX_CONTAINERS, "{[", text, STRING):
        raise CrowdedError(f"JSON may hold {MAX_CONTAINERS:,} objects and lists.")


def has_more_than(most: int, marks: str, text: str, quoted: re.Pattern[str]) -> bool:
    """Of these characters, leaving out those in what `quoted` matches."""
    if len(text) <= most or sum(map(text.count, marks)) <= most:
        return False
    start = 0
    for match in quoted.finditer(text):
        most -= sum(text.count(mark, start, match.start()) for mark in marks)
        if most < 0:
            return True
        start = match.end()
    return sum(text.count(mark, start) for mark in marks) > most
