"""A call names stored audio and images by reference. Their bytes are read only when it is its turn to be sent."""

import asyncio
import base64
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from django.core.exceptions import ValidationError

from media import store
from media.references import IMAGE, PATTERN, PREFIX, Reference, parse
from providers.addresses import may_be_reached
from providers.calls import Call, Drawing, File, Transcription
from providers.chat import CallError, Chat
from providers.formats.reading import object_of, text_of

Message = dict[str, Any]


async def attached(call: Call, project_id: int) -> Call:
    """Raises CallError for a file that the project lacks, or that has no place where it stands."""
    if isinstance(call, Chat) and not any(map(_may_hold_images, call.messages)):
        return call
    try:
        return await asyncio.to_thread(_attached, call, project_id)
    except ValidationError as error:
        raise CallError(error.messages[0]) from None


def image_part(url: str) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": url}}


def _attached(call: Call, project_id: int) -> Call:
    def read(file: File) -> bytes:
        return store.fetch(project_id, file) if isinstance(file, Reference) else file

    match call:
        case Chat():
            return replace(call, messages=[_with_images(message, project_id) for message in call.messages])
        case Transcription():
            return replace(call, audio=read(call.audio))
        case Drawing():
            return replace(call, images=tuple(map(read, call.images)))
    return call


def _may_hold_images(message: Message) -> bool:
    content = message.get("content")
    return isinstance(content, list) or (isinstance(content, str) and PREFIX in content)


def _with_images(message: Message, project_id: int) -> Message:
    """Providers take images from the user alone. What a model or a tool has said stays text, whatever it names."""
    role, content = message.get("role"), message.get("content")
    if role in ("assistant", "tool") or not _may_hold_images(message):
        return message
    given = content if isinstance(content, list) else [{"type": "text", "text": content}]
    parts = [piece for part in given for piece in _split(part)]
    images = [object_of(part).get("type") == "image_url" for part in parts]
    if not any(images):
        return message
    if role != "user":
        raise ValidationError("A model can be sent an image only in a user's message.")
    filled = [_filled(part, project_id) if image else part for part, image in zip(parts, images, strict=True)]
    return message | {"content": filled}


def _split(part: Any) -> Iterator[Any]:
    """A reference in a text, as a prompt's variable leaves one, becomes a part of its own."""
    text, start = text_of(object_of(part).get("text")), 0
    for found in PATTERN.finditer(text):
        if (before := text[start : found.start()]).strip():
            yield part | {"text": before}
        yield image_part(found[0])
        start = found.end()
    if not start:
        yield part
    elif text[start:].strip():
        yield part | {"text": text[start:]}


def _filled(part: dict[str, Any], project_id: int) -> dict[str, Any]:
    image = object_of(part.get("image_url"))
    url = text_of(image.get("url"))
    if reference := parse(url):
        if reference.kind != IMAGE:
            raise ValidationError(f"A chat can be sent images, but not {reference.description}.")
        data = base64.b64encode(store.fetch(project_id, reference)).decode()
        return part | {"image_url": image | {"url": f"data:{reference.content_type};base64,{data}"}}
    # The provider fetches it, and a server of your own would fetch from its own network or disk.
    if not (url.startswith("data:image/") or may_be_reached(url)):
        raise ValidationError("An image's “url” must be a stored image, a data URL or a web address, not link-local.")
    return part
