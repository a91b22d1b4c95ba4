"""The calls that are not chats: to speak, to transcribe and to draw. Parameters go by OpenAI's names."""

from dataclasses import dataclass, field
from typing import ClassVar

from media.references import Reference
from providers.chat import Chat, Params
from providers.models import ModelType

File = bytes | Reference  # one that the provider's project holds


@dataclass(frozen=True, slots=True)
class Speech:
    """`voice` and `response_format` are among the parameters. The reply's `media` is the audio."""

    type: ClassVar[str] = ModelType.TTS
    model: str
    text: str
    params: Params = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Transcription:
    """The reply's `text` is what was heard."""

    type: ClassVar[str] = ModelType.STT
    model: str
    audio: File
    prompt: str = ""
    params: Params = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Drawing:
    """With `images`, an edit of them. The reply's `media` is the image."""

    type: ClassVar[str] = ModelType.IMAGE
    model: str
    prompt: str
    images: tuple[File, ...] = ()
    params: Params = field(default_factory=dict)


MediaCall = Speech | Transcription | Drawing
Call = Chat | MediaCall
