"""Which bytes are taken as media. A file's name and its sender's word count for nothing."""

import hashlib
from io import BytesIO

import filetype
from django.core.exceptions import ValidationError
from PIL import Image, UnidentifiedImageError

from media.references import AUDIO, IMAGE, SUFFIXES, Reference

MAX_BYTES = 50 * 2**20
MAX_PIXELS = 50_000_000
IMAGE_FORMATS = ("GIF", "JPEG", "PNG", "WEBP")
# By the suffix that `filetype` gives the content. A phone or a browser records sound in a video's container.
AUDIO_TYPES = {suffix: name for name, suffix in SUFFIXES.items() if name.startswith(AUDIO)} | {"mp4": "audio/mp4"}
TOO_LARGE = f"An audio file or an image may have up to {MAX_BYTES // 2**20} MB."
TOO_MANY_PIXELS = f"An image may have up to {MAX_PIXELS // 10**6} million pixels."
FORMATS_TAKEN = {AUDIO: "WAV, MP3, FLAC, Ogg, M4A, AAC or WebM", IMAGE: "PNG, JPEG, WebP or GIF"}
UNKNOWN = f"It is neither audio ({FORMATS_TAKEN[AUDIO]}) nor an image ({FORMATS_TAKEN[IMAGE]})."


def identify(content: bytes) -> Reference:
    """The reference that these bytes have. Raises ValidationError if they are no media that is taken."""
    if not content:
        raise ValidationError("The file is empty.")
    if len(content) > MAX_BYTES:
        raise ValidationError(TOO_LARGE)
    content_type = _image_type(content) or AUDIO_TYPES.get(filetype.guess_extension(content))
    if content_type is None:
        raise ValidationError(UNKNOWN)
    return Reference(content_type, hashlib.sha256(content).hexdigest())


def _image_type(content: bytes) -> str | None:
    try:
        image = Image.open(BytesIO(content), formats=IMAGE_FORMATS)
        if image.width * image.height > MAX_PIXELS:
            raise ValidationError(TOO_MANY_PIXELS)
        image.verify()  # decodes no pixel
    except Image.DecompressionBombError:
        raise ValidationError(TOO_MANY_PIXELS) from None
    except UnidentifiedImageError:
        return None
    except (OSError, ValueError, SyntaxError, IndexError):
        raise ValidationError("The image is damaged or cut short.") from None
    return "image/jpeg" if image.format == "MPO" else f"image/{image.format}".lower()  # MPO: a camera's JPEG
