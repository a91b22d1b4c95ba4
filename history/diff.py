"""Which words differ between two texts, for `<c-diff>`."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\s+|.")  # Chinese and Japanese leave no space between words
LINE = re.compile(r".*\n|.+")
# Aligning costs the product of the two lengths. One diff may spend this much, about 30 ms, and is coarser beyond it.
BUDGET = 400_000_000

Kind = Literal["same", "removed", "added"]


class Piece(NamedTuple):
    kind: Kind
    text: str


class Span(NamedTuple):
    before: str
    after: str


def word_diff(before: str, after: str) -> list[Piece]:
    """Pieces that spell `before` without the added ones, and `after` without the removed ones."""
    spans = [Span(before, after)]
    if len(before) * len(after) > BUDGET:
        spans = _split(spans, LINE)  # so that only the lines that changed are aligned word by word
    return [piece for span in _joined(_split(spans, WORD)) for piece in _pieces(span)]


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
        result.append(Span(*["".join(old[:head])] * 2))
        if cost <= budget:
            budget -= cost
            result.extend(_aligned(*middle))
        else:
            result.append(Span(*map("".join, middle)))
        result.append(Span(*["".join(old[len(old) - tail :])] * 2))
    return result


def _shared(old: list[str], new: list[str]) -> int:
    return next((i for i, (a, b) in enumerate(zip(old, new, strict=False)) if a != b), min(len(old), len(new)))


def _aligned(old: list[str], new: list[str]) -> Iterator[Span]:
    from rapidfuzz.distance import Indel  # late: workers and commands never need it

    numbers: dict[str, int] = {}  # rapidfuzz would take two words with one hash for the same
    coded = [[numbers.setdefault(word, len(numbers)) for word in words] for words in (old, new)]
    i = j = 0
    for block in Indel.editops(*coded).as_matching_blocks():
        yield Span("".join(old[i : block.a]), "".join(new[j : block.b]))
        i, j = block.a + block.size, block.b + block.size
        yield Span(*["".join(old[block.a : i])] * 2)


def _joined(spans: list[Span]) -> Iterator[Span]:
    """Changes with only a space between them read better as one."""
    change: list[Span] = []
    spans = [span for span in spans if any(span)]
    for index, span in enumerate(spans):
        bridge = (
            span.before == " " and change and any(next_.before != next_.after for next_ in spans[index + 1 : index + 2])
        )
        if span.before != span.after or bridge:
            change.append(span)
            continue
        yield _whole(change)
        yield span
        change = []
    yield _whole(change)


def _whole(spans: list[Span]) -> Span:
    return Span("".join(span.before for span in spans), "".join(span.after for span in spans))


def _pieces(span: Span) -> list[Piece]:
    if span.before == span.after:
        return [Piece("same", span.before)] if span.before else []
    return [piece for piece in (Piece("removed", span.before), Piece("added", span.after)) if piece.text]
