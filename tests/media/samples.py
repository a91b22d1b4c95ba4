"""Real files, small and different for each seed."""

import random
import wave
from io import BytesIO

from PIL import Image

from media import store


def image(seed=0, form="PNG", size=(48, 32)):
    file = BytesIO()
    Image.new("RGB", size, tuple(random.Random(seed).randbytes(3))).save(file, form)
    return file.getvalue()


def audio(seed=0, seconds=0.1):
    file = BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, 8000, 0, "NONE", ""))
        sound.writeframes(random.Random(seed).randbytes(2 * int(8000 * seconds)))
    return file.getvalue()


def stored(project, content):
    written = store.write(project.pk, content)
    store.record(project.pk, [written])
    return written.reference
