"""A version as people read it: titled blocks of text, alone or set against another version's."""

from collections.abc import Callable, Hashable, Iterator
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import NamedTuple

from history.diff import Piece, word_diff
from history.fields import indented
from prompts import templating
from prompts.models import Wording
from prompts.templating import Message


class Block(NamedTuple):
    title: str
    text: str
    is_code: bool = False

    @property
    def marked(self) -> list[tuple[str, bool]]:
        return templating.marked(self.text)


class Change(NamedTuple):
    title: str
    state: str  # same, changed, added or removed
    pieces: list[Piece]
    is_code: bool


def is_plain(message: Message) -> bool:
    """Whether a role and a text are all there is to it."""
    return message.keys() == {"role", "content"} and isinstance(message["content"], str)


def message_blocks(version: Wording) -> list[Block]:
    return [
        Block(message["role"], message["content"])
        if is_plain(message)
        else Block(message["role"], indented(message), True)
        for message in version.messages
    ]


def setting_blocks(version: Wording) -> list[Block]:
    settings = ({"model": version.model} if version.model else {}) | version.params
    texts = {name: value if isinstance(value, str) else indented(value) for name, value in settings.items()}
    return [Block(name.replace("_", " "), text, is_code=True) for name, text in texts.items()]


def changes(before: Wording, after: Wording) -> list[Change]:
    """Every message and setting of either version, with what became of it."""
    old, new = message_blocks(before), message_blocks(after)
    pairs: list[tuple[Block | None, Block | None]] = []
    for one, other in _stretches(old, new, lambda block: block):  # untouched messages first, then the rest by role
        for left, right in _stretches(one, other, lambda block: block.title):
            pairs.extend(zip_longest(left, right))
    was, now = ({block.title: block for block in setting_blocks(version)} for version in (before, after))
    pairs.extend((was.get(name), now.get(name)) for name in was | now)
    return [change for pair in pairs for change in _changes(*pair)]


def _stretches(old: list[Block], new: list[Block], key: Callable[[Block], Hashable]) -> Iterator[list[list[Block]]]:
    for _, i, i_end, j, j_end in SequenceMatcher(a=list(map(key, old)), b=list(map(key, new))).get_opcodes():
        yield [old[i:i_end], new[j:j_end]]


def _changes(old: Block | None, new: Block | None) -> list[Change]:
    if old and new and old.title == new.title:
        return [Change(new.title, "same" if old == new else "changed", word_diff(old.text, new.text), new.is_code)]
    removed = [Change(old.title, "removed", [Piece("removed", old.text)], old.is_code)] if old else []
    return removed + ([Change(new.title, "added", [Piece("added", new.text)], new.is_code)] if new else [])
