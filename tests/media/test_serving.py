from io import BytesIO

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image

from media import store, thumbnails
from tests.media.samples import audio, image, stored
from tests.support.team import last_audit

SOUND = audio()
SIZE = len(SOUND)


@pytest.fixture
def sound(project):
    return stored(project, SOUND)


def address(project, file):
    return f"/p/{project.slug}/media/{file.filename}"


def test_an_upload_is_typed_by_its_content_and_comes_back_to_a_player(editor):
    file = SimpleUploadedFile("page.html", SOUND, "text/html")
    made = editor.api.post("/api/v1/media", {"file": file}, format="multipart").json()
    assert (made["reference"], made["kind"], made["size"]) == (f"media:audio/wav;{made['digest']}", "audio", SIZE)
    assert last_audit("media.uploaded").target.startswith("WAV audio")
    reply = editor.api.get(f"/api/v1/media/{made['digest']}", headers={"Accept": "audio/*", "Range": "bytes=0-3"})
    assert (reply.status_code, reply["Content-Type"], reply.content) == (206, "audio/wav", b"RIFF")


def test_a_refused_upload_names_the_field(editor):
    file = SimpleUploadedFile("a.png", b"<svg/>", "image/png")
    reply = editor.api.post("/api/v1/media", {"file": file}, format="multipart")
    assert reply.status_code == 400
    assert "neither audio" in reply.json()["file"][0]


def test_a_file_is_never_active_nor_publicly_cached(viewer, project, sound, django_assert_num_queries):
    client = viewer.client
    with django_assert_num_queries(5):
        reply = client.get(address(project, sound))
    assert (reply.status_code, reply.content, reply["Accept-Ranges"]) == (200, SOUND, "bytes")
    assert reply["X-Content-Type-Options"] == "nosniff"
    assert {"default-src 'none'", "sandbox"} <= set(reply["Content-Security-Policy"].split("; "))
    assert reply["Cache-Control"] == "private, no-cache"


@pytest.mark.parametrize(
    ("asked", "status", "sent", "part"),
    [
        ("bytes=0-", 206, f"0-{SIZE - 1}", SOUND),
        ("bytes=10-19", 206, "10-19", SOUND[10:20]),
        ("bytes=-5", 206, f"{SIZE - 5}-{SIZE - 1}", SOUND[-5:]),
        ("bytes=-99999", 206, f"0-{SIZE - 1}", SOUND),
        (f"bytes={SIZE - 1}-99999", 206, f"{SIZE - 1}-{SIZE - 1}", SOUND[-1:]),
        (f"bytes={SIZE}-", 416, "*", b""),
        ("bytes=-0", 416, "*", b""),
        *((ignored, 200, None, SOUND) for ignored in ["bytes=5-1", "bytes=0-1,4-5", "bytes=-", "lines=1-2"]),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_ranges(viewer, project, sound, asked, status, sent, part):
    reply = viewer.client.get(address(project, sound), headers={"Range": asked})
    assert (reply.status_code, reply.content, reply["Content-Length"]) == (status, part, str(len(part)))
    assert reply.get("Content-Range") == (sent and f"bytes {sent}/{SIZE}")


def test_conditions(viewer, project, sound):
    def status(headers):
        return viewer.client.get(address(project, sound), headers=headers).status_code

    head = viewer.client.head(address(project, sound))
    assert head["Content-Length"] == str(SIZE)
    assert status({"If-None-Match": head["ETag"]}) == 304
    assert status({"Range": "bytes=0-1", "If-Range": head["ETag"]}) == 206
    assert status({"Range": "bytes=0-1", "If-Range": '"other"'}) == 200


def test_knowing_the_digest_gives_an_outsider_nothing(outsider, project, sound):
    unchanged = {"If-None-Match": f'"{sound.digest}"'}
    for path in (address(project, sound), address(outsider.actor.project, sound)):
        assert outsider.client.get(path, headers=unchanged).status_code == 404
    assert outsider.api.get(f"/api/v1/media/{sound.digest}").status_code == 404


def test_what_is_not_there_is_a_404(viewer, project, sound):
    for path in (f"{sound.digest}.html", f"{sound.filename}/thumbnail"):
        assert viewer.client.get(f"/p/{project.slug}/media/{path}").status_code == 404
    default_storage.delete(store.path_of(project.pk, sound.digest))
    assert viewer.client.get(address(project, sound)).status_code == 404


def test_a_thumbnail_is_upright_and_made_once(viewer, project, monkeypatch):
    exif = Image.Exif()
    exif[0x0112] = 6  # the camera was turned
    Image.new("RGB", (1600, 800)).save(photo := BytesIO(), "JPEG", exif=exif)
    path = f"{address(project, stored(project, photo.getvalue()))}/thumbnail"
    first = viewer.client.get(path)
    assert (first["Content-Type"], Image.open(BytesIO(first.content)).size) == ("image/webp", (160, 320))
    monkeypatch.delattr(thumbnails, "_shrink")
    assert viewer.client.get(path).content == first.content


@pytest.mark.parametrize(("mode", "grey"), [("I;16", 2**15), ("L", 128), ("LA", (128, 255)), ("P", (128,) * 3)])
def test_a_thumbnail_keeps_the_shade(viewer, project, mode, grey):
    Image.new(mode, (800, 800), grey).save(file := BytesIO(), "PNG")
    reply = viewer.client.get(f"{address(project, stored(project, file.getvalue()))}/thumbnail")
    assert Image.open(BytesIO(reply.content)).convert("L").getpixel((5, 5)) == pytest.approx(128, abs=2)


def test_an_image_that_cannot_be_shrunk_is_its_own_thumbnail(viewer, project):
    cut = image(form="JPEG", size=(800, 800))[:2000]
    assert viewer.client.get(f"{address(project, stored(project, cut))}/thumbnail").content == cut
