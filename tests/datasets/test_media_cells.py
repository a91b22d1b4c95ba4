import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from media.content import identify
from tests.datasets.factories import make_dataset, rows_of
from tests.media.samples import audio, image, stored


@pytest.fixture
def dataset(editor, project):
    return make_dataset(editor.actor, [{"clip": str(stored(project, audio())), "note": "first"}])


def save(editor, dataset, **fields):
    row = dataset.rows.get()
    data = row.values | {"revision": row.pk} | fields
    return editor.client.post(f"{dataset.get_absolute_url()}rows/{row.scenario}/", data)


def test_a_refused_form_keeps_the_file_that_was_chosen(editor, dataset):
    new = identify(audio(1))
    page = save(editor, dataset, c1_file=SimpleUploadedFile("b.wav", audio(1)), c2="second", weight="7").text
    assert f'name="c1" value="{new}"' in page
    assert "second</textarea>" in page
    assert save(editor, dataset, c1=str(new)).status_code == 302
    assert rows_of(editor)[0]["inputs"]["clip"] == str(new)
    assert editor.api.get(f"/api/v1/media/{new.digest}").content == audio(1)


def test_a_file_of_the_wrong_kind_is_refused_and_the_old_one_stays(editor, dataset):
    page = save(editor, dataset, c1_file=SimpleUploadedFile("b.wav", image())).text
    assert "b.wav: This is an image file, and an audio file is needed." in page
    assert f'name="c1" value="{identify(audio())}"' in page


def test_a_file_is_removed_from_a_row(editor, dataset):
    save(editor, dataset, c1_remove="on")
    assert rows_of(editor)[0]["inputs"] == {"clip": "", "note": "first"}


def test_a_new_column_for_images_offers_an_upload(editor, dataset):
    editor.client.post(f"{dataset.get_absolute_url()}settings/", {"do": "add", "name": "photo", "media": "image"})
    assert 'name="c3_file" accept="image/*"' in editor.client.get(f"{dataset.get_absolute_url()}rows/new/").text


def test_the_api_says_what_a_column_holds(editor, dataset):
    def note(**change):
        return editor.api.patch("/api/v1/datasets/qa/columns/note", change).json()["columns"][1]

    assert note(media="image") == note(role="input") == {"name": "note", "role": "input", "media": "image"}
    assert note(media=None) == {"name": "note", "role": "input"}
    added = editor.api.post("/api/v1/datasets/qa/columns", {"name": "reply", "media": "audio"}).json()
    assert added["columns"][2]["media"] == "audio"


def test_a_diff_plays_both_sides(editor, dataset):
    save(editor, dataset, c1_file=SimpleUploadedFile("b.wav", audio(1)))
    page = editor.client.get(f"{dataset.get_absolute_url()}versions/changes/?before=1").text
    assert page.index(identify(audio()).filename) < page.index("After") < page.index(identify(audio(1)).filename)


def test_text_that_only_looks_like_a_reference_breaks_no_page(editor):
    lookalikes = [f"media:image/png;{'0' * 64}", 'media:image/png;"><b>', "media:"]
    dataset = make_dataset(editor.actor, [{"q": text, "expected": text} for text in lookalikes])
    for path in ["", *(f"rows/{row.scenario}/" for row in dataset.rows)]:
        reply = editor.client.get(dataset.get_absolute_url() + path)
        assert reply.status_code == 200
        assert '"><b>' not in reply.text.partition("media:image/png")[2][:20]


def test_the_admin_shows_the_media_of_a_row_that_changed_meanwhile(editor, dataset):
    reply = editor.client.post(f"/admin/datasets/row/{dataset.rows.get().scenario}/change/", {"revision": "0"})
    assert identify(audio()).filename in reply.text


def test_a_rows_page_shows_the_images_in_its_chat(editor, viewer, project):
    picture = stored(project, image())
    parts = [{"type": "image_url", "image_url": {"url": str(picture)}}]
    dataset = make_dataset(editor.actor, [{"messages": [{"role": "user", "content": parts}]}])
    for member in (editor, viewer):
        page = member.client.get(f"{dataset.get_absolute_url()}rows/{dataset.rows.get().scenario}/").text
        assert f"{picture.filename}/thumbnail" in page
