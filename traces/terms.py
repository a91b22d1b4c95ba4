"""What the one search index holds for a span: the words of its text, and a tag for each label and attribute."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from unicodedata import normalize
from zlib import crc32

from django.db.models import BooleanField, F, Func, Q, Value

from traces.text import texts_in

SEARCHED_CHARACTERS = 20_000
WORD_LENGTH = 64
TAGGED_LENGTH = 200
PREFIX_FROM = 4
NAMES_MEDIA = "_media"  # the term of a span that may hold a reference to a file

# Chinese, Japanese and Thai put no spaces between words, so each character counts as one, as does each pair.
UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
INDIC = "\u0900-\u0963\u0966-\u0dff"  # with their vowel signs, which \w lacks
WORD = re.compile(rf"[{UNSPACED}]|(?:[^\W_{UNSPACED}]|[{INDIC}])++")
PAIR = re.compile(rf"(?=([{UNSPACED}]{{2}}))")
SIGNS = re.compile("[™℠℃℉№]")  # which NFKC would spell out, as part of the word beside them
OPTIONAL_MARKS = re.compile("[\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\u0670]")  # of Hebrew and Arabic
ASCII_WORDS = str.maketrans({code: chr(code).lower() if chr(code).isalnum() else " " for code in range(128)})


def words(text: str) -> set[str]:
    if text.isascii():
        found = set(text.translate(ASCII_WORDS).split())
    else:
        text = OPTIONAL_MARKS.sub("", normalize("NFKC", SIGNS.sub(" ", text)).casefold())
        found = {*WORD.findall(text), *PAIR.findall(text)}
    return found if max(map(len, found), default=0) <= WORD_LENGTH else {word[:WORD_LENGTH] for word in found}


def tag(name: str, text: str) -> str:
    """Narrows a search for an exact value. Two can collide, so the value itself is compared as well."""
    return f"_{crc32(f'{name}={text}'.encode()):x}"


@lru_cache(maxsize=4096)
def key_tag(name: str) -> str:
    """Says that there is such an attribute, whatever its value."""
    return tag("", name)


def terms_of(contents: Iterable[Any], attributes: dict[str, Any], labels: dict[str, str]) -> str:
    """As the text form of a tsvector."""
    found = words(" ".join(map(_searched, contents)))
    found.update(map(key_tag, attributes))
    for name, value in (attributes | labels).items():
        if isinstance(value, int):
            value = str(value).lower()
        if isinstance(value, str) and len(value) <= TAGGED_LENGTH:
            found.add(tag(name, value))
    return " ".join(found)


def is_tagged(text: str) -> bool:
    """Whether every value that reads as this text has a tag. Fractions and lists have none."""
    return len(text) <= TAGGED_LENGTH and not re.fullmatch(r"-?\d+\.\d+|[\[{].*", text, re.DOTALL)


def query_for(search: str) -> str:
    """A tsquery for all the words. "refund" also finds "refunds", but 1234 does not find 12345."""
    return " & ".join(word + ":*" * (word.isalpha() and len(word) >= PREFIX_FROM) for word in sorted(words(search)))


def has_terms(query: str) -> Q:
    template = "(%(expressions)s::tsquery)"
    return Q(Func(F("terms"), Value(query), arg_joiner=" @@ ", template=template, output_field=BooleanField()))


def _searched(value: Any) -> str:
    texts, room = [], SEARCHED_CHARACTERS
    for text in texts_in(value):
        texts.append(text[:room])
        room -= len(text) + 1
        if room <= 0:
            break
    return " ".join(texts)
