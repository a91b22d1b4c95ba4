"""Which words differ between two texts, for `<c-diff>`."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

# A word takes the space before it, so that spaces do not steer the alignment. Chinese and Japanese go by character.
WORD = re.compile(r"\s*+(?:[^\W\u2e80-\u9fff]+|\S)|\s+")
LINE = re.compile(r".*\n|.+")
# Aligning costs the product of the two lengths. One diff may spend this much, and is coarser beyond it.
BUDGET = 400_000_000


class Piece(NamedTuple):
    kind: Literal["same", "removed", "added"]
    text: str


class Span(NamedTuple):
    before: str
    after: str


def word_diff(before: str, after: str) -> list[Piece]:
    """Pieces that spell `before` without the added ones, and `after` without the removed ones."""
    spans = [Span(before, after)]
    if len(before) * len(after) > BUDGET:
        spans = _split(spans, LINE)  # so that only the lines that changed are aligned word by word
    pieces = []
    for same, run in groupby(filter(any, _split(spans, WORD)), lambda span: span.before == span.after):
        old, new = map("".join, zip(*run, strict=True))
        kept = old if same else old[: _shared(_space(old), _space(new))]
        pieces += [Piece("same", kept), Piece("removed", old[len(kept) :]), Piece("added", new[len(kept) :])]
    return [piece for piece in pieces if piece.text]


def _split(spans: list[Span], unit: re.Pattern[str]) -> list[Span]:
    result, budget = [], BUDGET
    for span in spans:
        if span.before == span.after:
            result.append(span)
            continue
        old, new = unit.findall(span.before), unit.findall(span.after)
        head = _shared(old, new)
        tail = _shared(old[head:][::-1], new[head:][::-1])
        middle = old[head : len(old) - tail], new[head : len(new) - tail]
        cost = len(middle[0]) * len(middle[1])
        result.append(_unchanged("".join(old[:head])))
        if cost <= budget:
            budget -= cost
            result.extend(_aligned(*middle))
        else:
            result.append(Span(*map("".join, middle)))
        result.append(_unchanged("".join(old[len(old) - tail :])))
    return result


def _aligned(old: list[str], new: list[str]) -> Iterator[Span]:
    from rapidfuzz.distance import Indel  # late: workers and commands never need it

    numbers: dict[str, int] = {}  # rapidfuzz would take two words with one hash for the same
    coded = [[numbers.setdefault(word.lstrip(), len(numbers)) for word in words] for words in (old, new)]
    i = j = 0
    for block in Indel.editops(*coded).as_matching_blocks():
        yield Span("".join(old[i : block.a]), "".join(new[j : block.b]))
        i, j = block.a + block.size, block.b + block.size
        for one, other in zip(old[block.a : i], new[block.b : j], strict=True):
            if one == other:
                yield Span(one, other)
            else:
                yield from (Span(_space(one), _space(other)), _unchanged(one.lstrip()))


def _shared(old: Sequence[str], new: Sequence[str]) -> int:
    return next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _space(text: str) -> str:
    return text[: len(text) - len(text.lstrip())]


def _unchanged(text: str) -> Span:
    return Span(text, text)
