"""A reference names a stored file in a plain string, `media:audio/wav;<sha256>`, so it fits wherever text does.

It grants nothing: whoever follows one asks whether their own project holds the file.
"""

import re
from dataclasses import dataclass
from typing import Literal

Kind = Literal["audio", "image"]
AUDIO: Kind = "audio"
IMAGE: Kind = "image"
NOUNS: dict[str, str] = {AUDIO: "audio", IMAGE: "an image"}
SUFFIXES = {
    "audio/aac": "aac",
    "audio/flac": "flac",
    "audio/mp4": "m4a",
    "audio/mpeg": "mp3",
    "audio/ogg": "ogg",
    "audio/wav": "wav",
    "audio/webm": "webm",
    "image/gif": "gif",
    "image/jpeg": "jpg",
    "image/png": "png",
    "image/webp": "webp",
}
PREFIX = "media:"
PATTERN = re.compile(f"{PREFIX}({'|'.join(SUFFIXES)});([0-9a-f]{{64}})")


@dataclass(frozen=True)
class Reference:
    content_type: str
    digest: str

    def __str__(self) -> str:
        return f"{PREFIX}{self.content_type};{self.digest}"

    @property
    def kind(self) -> Kind:
        return AUDIO if self.content_type.startswith(AUDIO) else IMAGE

    @property
    def suffix(self) -> str:
        return SUFFIXES[self.content_type]

    @property
    def filename(self) -> str:
        return f"{self.digest}.{self.suffix}"

    @property
    def description(self) -> str:
        """Like "WAV audio 3fa9c1d2". The digits tell two files apart."""
        return f"{self.suffix.upper()} {self.kind} {self.digest[:8]}"


def parse(value: object) -> Reference | None:
    """The reference that this value is, whole."""
    match = PATTERN.fullmatch(value) if isinstance(value, str) else None
    return Reference(*match.groups()) if match else None


def within(text: str) -> list[Reference]:
    """The references anywhere in a text, such as a row's JSON, each once."""
    return [Reference(*groups) for groups in dict.fromkeys(PATTERN.findall(text))]


def described(text: str) -> str:
    """The text for a reader, with "[WAV audio 3fa9c1d2]" in the place of each reference."""
    return PATTERN.sub(lambda match: f"[{Reference(*match.groups()).description}]", text)


def pieces(text: str) -> list[str]:
    """The text, split before and after each reference."""
    return [piece for piece in re.split(f"({PREFIX}[a-z]+/[a-z0-9]+;[0-9a-f]{{64}})", text) if piece.strip()]
