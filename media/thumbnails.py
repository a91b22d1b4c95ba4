"""Small copies of images, made when first asked for and kept beside them."""

from contextlib import suppress
from io import BytesIO
from threading import Semaphore

from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.db import transaction
from PIL import Image, ImageOps

from media import store
from media.content import IMAGE_FORMATS
from media.models import MediaFile

CONTENT_TYPE = "image/webp"
BOX = (320, 320)
DECODING = Semaphore(2)  # the largest image takes 200 MB


def thumbnail_of(held: MediaFile) -> bytes | None:
    """None if the image is damaged past its header."""
    path = store.thumbnail_path_of(held.project_id, held.digest)
    with suppress(FileNotFoundError), default_storage.open(path) as file:
        return bytes(file.read())
    with DECODING:
        small = _shrink(store.fetch(held.project_id, held.reference))
    with transaction.atomic():  # a file that is being erased must leave no thumbnail behind
        if small and MediaFile.objects.select_for_update(skip_locked=True).filter(pk=held.pk).exists():
            default_storage.save(path, ContentFile(small))
    return small


def _shrink(content: bytes) -> bytes | None:
    with suppress(OSError, ValueError, SyntaxError):
        image: Image.Image = Image.open(BytesIO(content), formats=IMAGE_FORMATS)
        if image.mode == "I;16":  # converting would clip it to white
            image = image.point(lambda level: level / 256)
        if image.mode != "RGB":
            image = image.convert("RGBA")
        image.thumbnail(BOX)
        ImageOps.exif_transpose(image).save(small := BytesIO(), "WEBP")
        return small.getvalue()
    return None
