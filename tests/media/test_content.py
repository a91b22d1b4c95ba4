from pathlib import Path

import pytest
from django.core.exceptions import ValidationError
from PIL import Image

from media import content, references
from media.content import identify
from tests.media.samples import audio, image

TONES = Path(__file__).with_name("tones")  # a twentieth of a second each, from ffmpeg


@pytest.mark.parametrize(
    ("name", "content_type"),
    {
        "tone.aac": "audio/aac",
        "tone.flac": "audio/flac",
        "tone.m4a": "audio/mp4",
        "tone.mp4": "audio/mp4",
        "tone.mp3": "audio/mpeg",
        "untagged.mp3": "audio/mpeg",
        "tone.opus": "audio/ogg",
        "tone.webm": "audio/webm",
    }.items(),
)
def test_audio_is_told_by_its_content(name, content_type):
    assert identify((TONES / name).read_bytes()).content_type == content_type


@pytest.mark.parametrize("form", ["PNG", "JPEG", "WEBP", "GIF"])
def test_an_image_is_told_by_its_content(form):
    assert identify(image(form=form)).content_type == f"image/{form.lower()}"


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "empty"),
        (b'<svg xmlns="http://www.w3.org/2000/svg"/>', "neither audio"),
        (b"<!doctype html><p>Hello", "neither audio"),
        (b"RIFF\0\0\0\0AVI LIST", "neither audio"),
        (image(form="TIFF"), "neither audio"),
        (image()[:-20], "damaged or cut short"),
    ],
    ids=range(6),
)
def test_anything_else_is_refused(file, cause):
    with pytest.raises(ValidationError, match=cause):
        identify(file)


@pytest.mark.parametrize("side", [7100, 14_000])
def test_a_small_file_of_too_many_pixels_is_refused(side, tmp_path):
    Image.new("1", (side, side)).save(tmp_path / "vast.png")
    with pytest.raises(ValidationError, match="50 million pixels"):
        identify((tmp_path / "vast.png").read_bytes())


def test_a_file_may_reach_the_limit_of_size_but_not_pass_it():
    assert identify(audio().ljust(content.MAX_BYTES)).kind == "audio"
    with pytest.raises(ValidationError, match="up to 50 MB"):
        identify(audio().ljust(content.MAX_BYTES + 1))


def test_only_a_whole_reference_is_one():
    text = f"media:audio/wav;{'a' * 64}"
    assert references.parse(text).description == "WAV audio aaaaaaaa"
    near = [f"{text}\n", f" {text}", text[:-1], text.upper(), text.replace("audio/wav", "image/svg+xml"), [text], None]
    assert not any(map(references.parse, near))
    assert references.described(f"Hear {text}.") == "Hear [WAV audio aaaaaaaa]."
