"""OpenAI's endpoints for speech, transcription and images, as OpenAI and the servers that imitate it speak them."""

import base64
import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from providers.calls import Drawing, MediaCall, Speech, Transcription
from providers.chat import Params, Reply
from providers.failures import Cause, RequestError
from providers.formats.errors import raise_if_error
from providers.formats.reading import amount_of, count_of, first_of, object_of, text_of

Files = list[tuple[str, tuple[str, bytes, str]]]


class Post(NamedTuple):
    """JSON, or a multipart form if there are files."""

    path: str
    fields: Params
    files: Files


def write_media(call: MediaCall, params: Params) -> Post:
    fields = {"model": call.model, **params}
    match call:
        case Speech():
            return Post("/audio/speech", fields | {"input": call.text}, [])
        case Transcription():
            fields |= {"prompt": call.prompt} if call.prompt.strip() else {}
            return _form("/audio/transcriptions", fields, [("file", ("audio.wav", call.audio, "audio/wav"))])
        case Drawing(images=()):
            return Post("/images/generations", fields | {"prompt": call.prompt}, [])
        case Drawing():
            name = "image[]" if call.images[1:] else "image"
            files = [(name, ("image.png", image, "image/png")) for image in call.images]
            return _form("/images/edits", fields | {"prompt": call.prompt}, files)


def _form(path: str, fields: Params, files: Files) -> Post:
    flat: dict[str, list[str]] = {}
    for name, value in fields.items():
        for key, text in _flattened(name, value):
            flat.setdefault(key, []).append(text)
    return Post(path, flat, files)


def _flattened(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _flattened(f"{name}[{key}]", item)
    elif isinstance(value, list):
        for item in value:
            yield from _flattened(f"{name}[]", item)
    elif value is not None:
        yield name, value if isinstance(value, str) else json.dumps(value)


def read_media(call: MediaCall, status: int, body: Any, raw: bytes) -> Reply:
    raise_if_error(status, body, call.model)
    outer = object_of(body)
    usage = object_of(outer.get("usage"))
    text, media = "", None
    units: dict[str, float | None]
    match call:
        case Speech():
            if not raw or outer:
                raise RequestError(Cause.FAULT, "sent something other than audio. Check its URL.")
            media, units = raw, {"input_characters": len(call.text)}
        case Transcription():
            if not isinstance(outer.get("text"), str):
                raise RequestError(Cause.FAULT, "sent something other than a transcription. Check its URL.")
            text, seconds = outer["text"], amount_of(usage.get("seconds", outer.get("duration")))
            heard = count_of(object_of(usage.get("input_token_details")).get("audio_tokens"))
            units = {"input_audio_seconds": seconds, "input_audio_tokens": heard}
        case Drawing():
            try:
                media = base64.b64decode(text_of(object_of(first_of(outer.get("data"))).get("b64_json")))
            except ValueError:
                media = b""
            if not media:
                raise RequestError(Cause.FAULT, "sent something other than an image. Check its URL.")
            seen = count_of(object_of(usage.get("input_tokens_details")).get("image_tokens"))
            drawn = count_of((object_of(usage.get("output_tokens_details")) or {}).get("image_tokens"))
            drawn = count_of(usage.get("output_tokens")) if drawn is None else drawn
            units = {"images": 1, "input_image_tokens": seen, "output_image_tokens": drawn}
    return Reply(
        text,
        media=media,
        input_tokens=count_of(usage.get("input_tokens")),
        output_tokens=count_of(usage.get("output_tokens")),
        cost=amount_of(usage.get("cost")),
        units={name: amount for name, amount in units.items() if amount is not None},
    )
