"""OpenAI's endpoints for speech, transcription and images, as OpenAI and the servers that imitate it speak them."""

import base64
import json
from collections.abc import Iterator
from io import BytesIO
from typing import Any, NamedTuple

from django.core.exceptions import ValidationError
from tinytag import TinyTag, TinyTagException

from media.content import identify
from media.references import AUDIO, IMAGE, NOUNS, Reference
from providers.calls import Drawing, File, MediaCall, Speech, Transcription
from providers.chat import Params, Reply
from providers.failures import Cause, RequestError
from providers.formats.reading import amount_of, count_of, first_of, object_of, text_of

Upload = tuple[str, bytes, str]  # a file's name, content and type


class Post(NamedTuple):
    """JSON, or a multipart form if there are files."""

    path: str
    fields: Params
    files: list[tuple[str, Upload]]


def write_media(call: MediaCall, params: Params) -> Post:
    fields = {"model": call.model, **params}
    match call:
        case Speech():
            return Post("/audio/speech", fields | {"input": call.text}, [])
        case Transcription():
            fields |= {"prompt": call.prompt} if call.prompt.strip() else {}
            return Post("/audio/transcriptions", _form(fields), [("file", _upload(call.audio, AUDIO))])
        case Drawing(images=()):
            return Post("/images/generations", fields | {"prompt": call.prompt}, [])
        case Drawing():
            files = [("image[]" if call.images[1:] else "image", _upload(image, IMAGE)) for image in call.images]
            return Post("/images/edits", _form(fields | {"prompt": call.prompt}), files)


def read_media(call: MediaCall, body: dict[str, Any], file: bytes = b"") -> Reply:
    match call:
        case Speech():
            return Reply("", media=_received(file, AUDIO), units={"input_characters": len(call.text)})
        case Transcription():
            return _transcription(call, body)
        case Drawing():
            return _drawing(body, file)


def _transcription(call: Transcription, body: dict[str, Any]) -> Reply:
    if not isinstance(body.get("text"), str):
        raise RequestError(Cause.FAULT, "sent something other than a transcription. Check its URL.")
    usage = object_of(body.get("usage"))
    seconds = amount_of(usage.get("seconds"))
    return _billed(
        body["text"],
        None,
        usage,
        input_audio_seconds=_duration(call.audio) if seconds is None else seconds,
        input_audio_tokens=count_of(object_of(usage.get("input_token_details")).get("audio_tokens")),
    )


def image_address(body: dict[str, Any]) -> str:
    """Where to fetch the image, if the reply does not hold it."""
    entry = object_of(first_of(body.get("data")))
    return "" if entry.get("b64_json") else text_of(entry.get("url"))


def _drawing(body: dict[str, Any], fetched: bytes) -> Reply:
    try:
        image = fetched or base64.b64decode(text_of(object_of(first_of(body.get("data"))).get("b64_json")))
    except ValueError:
        image = b""
    usage = object_of(body.get("usage"))
    drawn = object_of(usage.get("output_tokens_details")).get("image_tokens", usage.get("output_tokens"))
    return _billed(
        "",
        _received(image, IMAGE),
        usage,
        images=1,
        input_image_tokens=count_of(object_of(usage.get("input_tokens_details")).get("image_tokens")),
        output_image_tokens=count_of(drawn),
    )


def _billed(text: str, media: bytes | None, usage: dict[str, Any], **units: float | None) -> Reply:
    return Reply(
        text,
        media=media,
        input_tokens=count_of(usage.get("input_tokens")),
        output_tokens=count_of(usage.get("output_tokens")),
        cost=amount_of(usage.get("cost")),
        units={name: amount for name, amount in units.items() if amount is not None},
    )


def _upload(file: File, kind: str) -> Upload:
    """Servers go by the name's ending."""
    assert isinstance(file, bytes)
    found = _identified(file, kind, f"cannot be sent this file as {NOUNS[kind]}.")
    return f"{kind}.{found.suffix}", file, found.content_type


def _received(file: bytes, kind: str) -> bytes:
    """Asking again would be paid for again, and would most likely bring the same."""
    _identified(file, kind, f"sent something other than {NOUNS[kind]}.")
    return file


def _identified(file: bytes, kind: str, problem: str) -> Reference:
    try:
        found = identify(file)
    except ValidationError as error:
        raise RequestError(Cause.REQUEST, f"{problem} {error.messages[0]}") from None
    if found.kind != kind:
        raise RequestError(Cause.REQUEST, f"{problem} It is {NOUNS[found.kind]}.")
    return found


def _duration(audio: File) -> float | None:
    assert isinstance(audio, bytes)
    try:
        return amount_of(TinyTag.get(file_obj=BytesIO(audio), tags=False).duration) or None
    except TinyTagException:
        return None


def _form(fields: Params) -> Params:
    flat: dict[str, list[str]] = {}
    for name, value in fields.items():
        for key, text in _flattened(name, value):
            flat.setdefault(key, []).append(text)
    return flat


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(f"{name}[{key}]", item)
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(f"{name}[]", item)
    elif value is not None:
        yield name, value if isinstance(value, str) else json.dumps(value)
