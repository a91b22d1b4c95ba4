import io
import json
import struct
import unicodedata
import zipfile

import pytest
from django.core.exceptions import ValidationError
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from datasets import limits
from datasets.files.reading import read
from datasets.files.sheet import Layout, Sheet
from datasets.files.writing import write_excel
from datasets.models import Dataset
from media import references, store
from media.content import identify
from media.models import MediaFile
from tests.datasets.factories import make_dataset, post_file, rows_of, zip_of
from tests.media.samples import audio, image, stored

SOUND, PICTURE = str(identify(audio())), str(identify(image()))


def read_zip(files, **options):
    read(files if isinstance(files, bytes) else zip_of(files, **options), "set.zip", Layout(), sheet := Sheet())
    return sheet


def refusal(files, **options):
    with pytest.raises(ValidationError) as refused:
        read_zip(files, **options)
    return refused.value.message_dict["file"][0]


def test_cells_that_name_files_become_media(editor):
    table = "clip,photo,said\nclips/a.wav,a.png,one\nclips/b.wav,,two\nclips/a.wav,copy.png,three"
    files = {"rows.csv": table, "clips/a.wav": audio(), "clips/b.wav": audio(1), "a.png": image(), "copy.png": image()}
    reply = post_file(editor, zip_of(files), "set.zip", expected="said").json()
    assert [column.get("media") for column in reply["columns"]] == ["audio", "image"]
    assert [row["inputs"]["photo"] for row in rows_of(editor)] == [PICTURE, "", PICTURE]
    assert store.read(editor.actor.project.pk, references.parse(rows_of(editor)[1]["inputs"]["clip"])) == audio(1)
    assert MediaFile.objects.count() == 3
    assert post_file(editor, zip_of(files), "set.zip").json()["version"] == 1


@pytest.mark.parametrize(
    ("table", "cell", "entry"),
    [
        ("set/rows.csv", "clips/a.wav", "set/clips/a.wav"),
        ("set/rows.csv", "set/clips/a.wav", "set/clips/a.wav"),
        ("set/tables/rows.csv", "../clips/a.wav", "set/clips/a.wav"),
        ("rows.csv", "./a.wav", "a.wav"),
        ("rows.csv", " a.wav ", "a.wav"),
        ("rows.csv", "a.wav", "deep/down/a.wav"),
        ("ROWS.CSV", "Clips/A.WAV", "clips/a.wav"),
        ("rows.csv", "clips\\a.wav", "clips/a.wav"),
        ("rows.csv", "clips/a.wav", "clips\\a.wav"),
        ("rows.csv", "café.wav", unicodedata.normalize("NFD", "café.wav")),
        ("rows.csv", "a.png", "a.png"),
    ],
)
def test_a_path_is_found_as_people_write_it(table, cell, entry):
    litter = {"__MACOSX/._rows.csv": "x", "__MACOSX/a.wav": "x", ".DS_Store": "x", "~$rows.xlsx": "x", "clips/": ""}
    sheet = read_zip({table: f"n,clip\n1,{cell}", entry: audio()} | litter)
    assert (sheet.records, sheet.notes) == ([{"n": "1", "clip": SOUND}], [])


def test_a_name_in_utf8_that_is_not_flagged_as_such():
    content = zip_of({"rows.jsonl": '{"clip": "é.wav"}', "@@.wav": audio()}).replace(b"@@", "é".encode())
    assert read_zip(content).records == [{"clip": SOUND}]


def test_of_two_names_that_differ_in_case_the_exact_one_is_taken():
    files = {"a.wav": audio(), "A.wav": audio(1)}
    assert read_zip({"rows.csv": "clip\na.wav"} | files).records == [{"clip": SOUND}]
    assert "could be any of “a.wav”, “A.wav”" in refusal({"rows.csv": "clip\na.WAV"} | files)


def test_a_workbook_is_read_by_itself_and_as_a_zips_table():
    book = b"".join(write_excel(["clip"], [["a.wav"]]))
    assert read_zip(book).records == [{"clip": "a.wav"}]
    assert read_zip({"rows.xlsx": book, "a.wav": audio()}, compression=zipfile.ZIP_STORED).records == [{"clip": SOUND}]


def chat(url):
    parts = [{"type": "text", "text": "Is it like b.png"}, {"type": "image_url", "image_url": {"url": url}}]
    return {"messages": [{"role": "user", "content": parts}]}


def test_an_image_part_of_a_chat_is_attached_and_its_words_are_not():
    assert read_zip({"rows.jsonl": json.dumps(chat("a.png")), "a.png": image()}).records == [chat(PICTURE)]


def test_what_is_left_out_or_left_as_text_is_said():
    table = "clip,source,link\na.wav,take 1.aiff,https://example.com/a.wav"
    sheet = read_zip({"rows.csv": table, "a.wav": audio(), "spare.wav": audio(1)})
    assert sheet.records == [{"clip": SOUND, "source": "take 1.aiff", "link": "https://example.com/a.wav"}]
    assert sheet.notes == [
        "The zip has none of the files that “source” names, so it stays text.",
        "Files that no cell names are left out, 1 in all: “spare.wav”.",
    ]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({}, "The zip has no table."),
        ({"a.csv": "q\n1", "b.json": "[]"}, "this one has 2: “a.csv”, “b.json”"),
        (
            {"t.csv": "clip\na.wav\nb.wav\nc.wav"},
            "Row 3, column “clip”: the zip has no “b.wav”, nor the files of 1 more",
        ),
        ({"t.csv": "clip\nb.wav"}, "the zip has no “b.wav”"),
        ({"t.csv": "clip\ntrain/a.wav"}, "the zip has no “train/a.wav”"),
        ({"t.csv": "clip\n../b.wav", "../b.wav": audio()}, "the zip has no “../b.wav”"),
        ({"t.csv": "clip\nb.wav", "x/b.wav": audio(), "y/b.wav": audio(1)}, "could be any of “x/b.wav”, “y/b.wav”"),
        ({"t.csv": "pic\nb.png", "b.png": "<html>"}, "Row 2, column “pic”: “b.png” cannot be imported. It is neither"),
        ({"t.csv": "pic\nb.svg", "b.svg": "<svg/>"}, "It is neither audio"),
        ({"t.csv": "clip\nb.wav", "b.wav": bytes(50 * 2**20 + 1)}, "over the limit of 50 MB"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_refusal_names_its_cause(files, cause):
    assert cause in refusal(files | {"a.wav": audio()})


def test_a_path_never_reaches_the_servers_own_files(tmp_path):
    (tmp_path / "own.wav").write_bytes(audio())
    assert "the zip has no" in refusal({"t.csv": f"clip\n{tmp_path}/own.wav"})


def test_bombs_are_refused_before_they_are_unpacked(monkeypatch):
    assert "Zip it with Deflate" in refusal({"t.csv": "q\n1"}, compression=zipfile.ZIP_BZIP2)
    content = zip_of({"t.csv": "q\n" + "1\n" * 2**20})
    assert "damaged" in refusal(content.replace(struct.pack("<I", 2**21 + 2), struct.pack("<I", 10)))
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    assert "1 MB once unpacked" in refusal(content)
    monkeypatch.setattr(limits, "ZIP_ENTRIES", 2)
    assert "may hold 2 files" in refusal(dict.fromkeys("abc", ""))


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow])
@given(st.dictionaries(st.integers(4, 10_000), st.integers(0, 255), max_size=4))
def test_a_damaged_zip_is_read_or_refused(damage):
    content = bytearray(zip_of({"t.csv": "pic\na.png", "a.png": image()}))
    for place, byte in damage.items():
        content[place % len(content)] = byte
    try:
        sheet = read_zip(bytes(content))
    except ValidationError as error:
        assert error.messages  # noqa: PT017
    else:
        assert sheet.records


def test_neither_a_refused_import_nor_the_apis_preview_stores_a_file(editor):
    content = zip_of({"t.csv": "id,clip\n1,a.wav\n1,a.wav", "a.wav": audio()})
    assert post_file(editor, content, "set.zip", key="id").status_code == 400
    assert post_file(editor, content, "set.zip", to="import/preview").json()["rows"][0]["inputs"]["clip"] == SOUND
    assert not MediaFile.objects.exists()


def test_an_export_imports_elsewhere_as_the_same_rows(editor, outsider):
    stored(editor.actor.project, audio()), stored(editor.actor.project, image())
    theirs = str(stored(outsider.actor.project, image(7)))
    rows = [
        {"clip": SOUND, "n": 1, "name": "a.wav", "turns": chat(PICTURE)["messages"], "expected": PICTURE},
        {"clip": "not there.wav", "n": 2, "name": "=1", "turns": [theirs, SOUND], "expected": "two"},
    ]
    make_dataset(editor.actor, rows)
    content = b"".join(editor.api.get("/api/v1/datasets/qa/export?format=zip").streaming_content)
    assert len(zipfile.ZipFile(io.BytesIO(content)).namelist()) == 3
    assert post_file(outsider, content, "qa.zip").json()["notes"] == []
    assert [row["inputs"] | {"expected": row["expected"]} for row in rows_of(outsider)] == rows
    assert outsider.api.get(f"/api/v1/media/{SOUND[-64:]}").content == audio()
    assert post_file(editor, content, "qa.zip", mode="replace").json()["unchanged"] == 2


@pytest.mark.parametrize("form", ["csv", "xlsx"])
def test_references_that_come_without_their_files_are_pointed_out(editor, outsider, form):
    make_dataset(editor.actor, [{"clip": str(stored(editor.actor.project, audio()))}])
    content = b"".join(editor.api.get(f"/api/v1/datasets/qa/export?format={form}").streaming_content)
    assert post_file(editor, content, f"qa.{form}").json()["notes"] == []
    assert "This project lacks 1 of the audio files" in post_file(outsider, content, f"qa.{form}").json()["notes"][0]


def test_a_column_that_is_replaced_with_text_is_no_longer_for_media(editor):
    assert make_dataset(editor.actor, [{"clip": SOUND}]).fields[0]["media"] == "audio"
    make_dataset(editor.actor, [{"clip": "words"}])
    assert "media" not in Dataset.objects.get().fields[0]
    assert Dataset.objects.get().snapshot(1).fields[0]["media"] == "audio"
