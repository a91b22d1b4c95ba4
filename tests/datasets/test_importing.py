import io
import zipfile

import pytest
import xlsxwriter

from datasets import limits
from datasets.models import Dataset
from tests.datasets.factories import post_file, rows_of
from tests.support.team import last_audit

CITIES = [{"city": "Tromsø", "answer": "Norge"}, {"city": "Málaga", "answer": "España"}]


def workbook(**sheets):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        for name, cells in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in cells.items() if isinstance(cells, dict) else enumerate(cells):
                sheet.write_row(*number if isinstance(number, tuple) else (number, 0), row)
    return file.getvalue()


def imported(member, content, filename="rows.csv", **fields):
    reply = post_file(member, content, filename, **fields)
    assert reply.status_code == 201, reply.json()
    return reply.json()


def inputs(member):
    return [row["inputs"] for row in rows_of(member)]


@pytest.mark.parametrize(
    ("filename", "content"),
    [
        ("bom.csv", "\ufeffcity,answer\nTromsø,Norge\nMálaga,España"),
        ("windows.csv", "city;answer\r\nTromsø;Norge\r\n;\r\nMálaga;España\r\n\r\n"),
        ("unicode.txt", "city\tanswer\r\nTromsø\tNorge\r\nMálaga\tEspaña\r\n".encode("utf-16")),
        ("spaced.csv", 'city, answer\nTromsø, "Norge"\nMálaga, España\n'),
        ("title.csv", "Cities of Europe\n\ncity,answer\nTromsø,Norge\nMálaga,España\n"),
        ("hint.CSV", "sep=|\ncity|answer\nTromsø|Norge\nMálaga|España\n"),
        ("lines.jsonl", '{"city":"Tromsø","answer":"Norge"}\n\n{"city":"M\\u00e1laga","answer":"España"}\n'),
        ("list.json", '[{"city":"Tromsø","answer":"Norge"},\n{"city":"Málaga","answer":"España"}]'),
        ("keyed.json", '{"v":2,"data":[{"city":"Tromsø","answer":"Norge"},{"city":"Málaga","answer":"España"}]}'),
        (
            "book.xlsx",
            workbook(
                Empty=[],
                Notes=[["About"], ["Cities"]],
                Rows=[["Title"], [], ["city", "answer"], ["Tromsø", "Norge"], ["Málaga", "España"]],
            ),
        ),
    ],
    ids=lambda value: value if "." in str(value)[-6:] else "",
)
def test_however_it_was_saved_a_file_gives_the_same_rows(editor, filename, content):
    imported(editor, content, filename)
    assert inputs(editor) == CITIES


@pytest.mark.parametrize(
    ("encoding", "text", "word"),
    [
        ("cp1252", "Wie groß ist Köln?", "groß"),
        ("cp1251", "столица России", "столица"),
        ("shift_jis", "日本の首都は", "日本の首都は"),
    ],
)
def test_an_older_encoding_is_read_and_named(editor, encoding, text, word):
    (note,) = imported(editor, f"q\n{text}\n".encode(encoding))["notes"]
    assert inputs(editor) == [{"q": text}]
    assert f"giving “{word}”" in note


def test_a_plain_list_is_no_cover_sheet(editor):
    prompts = [["q"], *([f"prompt {number}"] for number in range(6))]
    assert imported(editor, workbook(Prompts=prompts, Lookup=[["a", "b"], ["1", "2"]]), "book.xlsx")["rows"] == 6


def test_cells_stay_as_typed(editor):
    imported(editor, "fruit;price;a;b;c\npear;1,20;007;NA;TRUE")
    assert inputs(editor) == [{"fruit": "pear", "price": "1,20", "a": "007", "b": "NA", "c": "TRUE"}]


def test_a_file_with_no_header_is_given_names(editor):
    imported(editor, "Oslo,Norway\n", columns="city,answer", expected="answer")
    assert [(row["inputs"], row["expected"]) for row in rows_of(editor)] == [({"city": "Oslo"}, "Norway")]


def test_nul_is_replaced_and_flagged(editor):
    assert "\ufffd" in imported(editor, '{"q":"a\\u0000b"}\n{"q":"c"}', "rows.jsonl")["notes"][0]
    assert [(row["inputs"]["q"], row["repaired"]) for row in rows_of(editor)] == [("a\ufffdb", True), ("c", False)]


def test_a_revised_file_keeps_ids_and_an_unchanged_one_cuts_no_version(editor):
    imported(editor, "q,a\none,1\ntwo,2\nthree,3", expected="a")
    one, _, three = (row["id"] for row in rows_of(editor))
    revised = "q,a\nthree,3\nfour,4\none,I"
    forecast = post_file(editor, revised, to="import/preview", mode="replace").json()
    assert [forecast[name] for name in ("added", "changed", "removed", "unchanged", "expected")] == [1, 1, 1, 1, "a"]
    assert Dataset.objects.get().version == 1
    assert [imported(editor, revised, mode="replace")["version"] for _ in range(2)] == [2, 2]
    assert [(row["id"], row["expected"]) for row in rows_of(editor)][::2] == [(three, "3"), (one, "I")]
    assert [row["expected"] for row in rows_of(editor, version=1)] == ["1", "2", "3"]
    assert last_audit("dataset.imported").details["removed"] == 1


def test_the_letter_case_of_a_header_does_not_matter(editor):
    imported(editor, "Question,ANSWER\none,1", expected="answer")
    assert imported(editor, "QUESTION,Answer\none,1", mode="replace")["version"] == 1
    assert [(row["inputs"], row["expected"]) for row in rows_of(editor)] == [({"Question": "one"}, "1")]


def test_a_row_of_totals_is_pointed_out(editor):
    assert imported(editor, "q,n\na,1\nTotal,1")["notes"] == [
        "Row 3 looks like a total, and is imported like any other row."
    ]


def test_a_header_of_two_rows_is_pointed_out(editor):
    [note] = post_file(editor, "Case,,Result\nid,q,a\n1,x,y").json()["notes"]
    assert "no name for column 2" in note


def test_a_new_column_is_filled_and_changes_no_row(editor):
    imported(editor, "q\none")
    (before,) = rows_of(editor)
    assert [imported(editor, "q,topic\none,t", mode="replace")[name] for name in ("changed", "unchanged")] == [0, 1]
    assert [(row["id"], row["inputs"]) for row in rows_of(editor)] == [(before["id"], {"q": "one", "topic": "t"})]


@pytest.mark.parametrize("mode", ["append", "replace"])
def test_rows_keep_their_ids_when_a_file_first_brings_a_key(editor, mode):
    imported(editor, "q\none\ntwo")
    one, two = (row["id"] for row in rows_of(editor))
    imported(editor, "id,q\n1,one\n2,two", key="id", mode=mode)
    assert [(row["id"], row["inputs"]["id"]) for row in rows_of(editor)] == [(one, "1"), (two, "2")]


def test_a_file_without_the_key_says_that_the_key_goes(editor):
    assert imported(editor, "id,q\n1,one", key="id")["notes"] == imported(editor, "ID,q\n2,two")["notes"] == []
    reply = imported(editor, "q\nthree")
    assert reply["notes"] == ["The file has no column “id”, so the dataset will no longer have a key."]
    assert reply["key"] is None


def test_a_key_keeps_the_id_of_a_row_whose_input_changed(editor):
    imported(editor, "id,q\n1,old\n2,other", key="id")
    before = [row["id"] for row in rows_of(editor)]
    imported(editor, "id,q\n1,new")
    assert [(row["id"], row["inputs"]["q"]) for row in rows_of(editor)] == list(
        zip(before, ["new", "other"], strict=True)
    )


@pytest.mark.parametrize(
    ("content", "fields", "cause"),
    [
        ("a,b\n1,2\n3,4,5", {}, "Row 3 has 3 cells"),
        ('a,b\n1,"2', {}, "Row 2 has a quoted cell"),
        ("a,b\n1,2\n1,3", {"key": "a"}, "Row 3, column “a”: row 2 has the same key"),
        ("a,b\n1,2", {"expected": "c"}, "no column “c”"),
        ("a,b\n", {}, "no rows"),
        ("a\né".encode("cp1252"), {"encoding": "utf-8"}, "Line 2 is not utf-8"),
        ('{"a": 1}\n{"a": }', {"filename": "rows.jsonl"}, "Line 2, column 7"),
        ('{"a": 1}\n{"a": NaN}', {"filename": "rows.jsonl"}, "Row 2, column “a”"),
        ("[" * 100_000, {"filename": "rows.json"}, "nested too deeply"),
        (b"PK\x03\x04 and no more", {"filename": "rows.xlsx"}, "damaged"),
        (workbook(Far={0: ["a"], (1_000_000, 16_000): ["stray"]}), {"filename": "rows.xlsx"}, "too large"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 50 else "",
)
def test_a_bad_file_names_its_cause_and_saves_nothing(editor, content, fields, cause):
    reply = post_file(editor, content, **fields)
    assert reply.status_code == 400
    assert cause in str(reply.json())
    assert not Dataset.objects.exists()


def test_a_zip_bomb_is_refused_unopened(editor, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2**20)
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", " " * 2**21)
    assert "once unpacked" in post_file(editor, file.getvalue(), "bomb.xlsx").json()["file"][0]


def test_rows_page_in_file_order(editor, viewer, outsider):
    imported(editor, "q\nc\na\nb")
    assert [(row["position"], row["inputs"]["q"]) for row in rows_of(viewer, limit=1)] == list(enumerate("cab"))
    assert post_file(viewer, "q\nx").status_code == 403
    assert outsider.api.get("/api/v1/datasets/qa/rows").status_code == 404


@pytest.mark.parametrize(("first", "noted"), [(",kg", True), (",-", True), ("Hen,2 kg", False), ("Hen,", False)])
def test_a_row_of_units_is_noted(editor, first, noted):
    notes = imported(editor, f"animal,weight\n{first}\nCat,4.5\nDog,20\n")["notes"]
    assert ["Row 2 has words above" in note for note in notes] == [True] * noted


def test_a_negative_duration_keeps_its_hours_and_minutes(editor):
    with xlsxwriter.Workbook(file := io.BytesIO()) as book:
        book.add_worksheet().write_column(0, 0, ["late", -1.5 / 24, 1.5], book.add_format({"num_format": "[h]:mm"}))
    imported(editor, file.getvalue(), "rows.xlsx")
    assert inputs(editor) == [{"late": "-1:30:00"}, {"late": "36:00:00"}]
