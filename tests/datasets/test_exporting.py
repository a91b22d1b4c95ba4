import io
import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from tests.datasets.factories import make_dataset, post_file, rows_of

AWKWARD = ["=1+1", "'=quoted", "+1", "@me", "007", "1.10", 'a,"b"\r\nc', " padded ", "日本語", "<r>x</r>", "_x0041_"]
CHAT = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Hello"}]


def exported(member, name="qa", **query):
    return member.api.get(f"/api/v1/datasets/{name}/export", query).getvalue()


def content(member, name):
    return [(row["inputs"], row["expected"]) for row in rows_of(member, name)]


def assert_comes_back(member, name, form):
    reply = post_file(
        member, exported(member, name, format=form), f"out.{form}", f"{name} again", expected="expected", mode="replace"
    )
    assert reply.status_code == 201, reply.json()
    assert content(member, f"{name} again") == content(member, name)


@pytest.mark.parametrize("form", ["csv", "xlsx", "jsonl"])
def test_export_then_import_gives_the_same_rows(editor, form):
    typed = [7, 1.5, True, None, {"b": 1, "a": [2]}, "text", "7"]
    rows = [
        {"=q": text, "typed": typed[index % 7], "expected": [text] if index % 2 else text}
        for index, text in enumerate(AWKWARD)
    ]
    make_dataset(editor.actor, [*rows, {"=q": "unlabelled", "typed": 0}])
    assert_comes_back(editor, "qa", form)
    assert post_file(editor, exported(editor, format=form), f"out.{form}", mode="replace").json()["version"] == 1


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.text(st.characters(codec="utf-8", exclude_characters="\x00")).map("x{}".format), st.sampled_from(AWKWARD)
        ),
        min_size=1,
        max_size=4,
    )
)
def test_any_text_comes_back_from_csv(editor, pairs):
    make_dataset(editor.actor, [{"q": q, "expected": label} for q, label in pairs])
    assert_comes_back(editor, "qa", "csv")


def test_a_formula_stays_text(editor):
    make_dataset(editor.actor, [{"q": "=1+1"}])
    assert b'"\'=1+1"' in exported(editor, format="csv")
    assert (
        CalamineWorkbook.from_filelike(io.BytesIO(exported(editor, format="xlsx")))
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()[1][0]
        == "=1+1"
    )


@pytest.mark.parametrize("form", ["csv", "jsonl", "chat"])
def test_a_chat_dataset_comes_back_unchanged(editor, form):
    make_dataset(editor.actor, [{"messages": CHAT}])
    filename = "out.csv" if form == "csv" else "out.jsonl"
    assert post_file(editor, exported(editor, format=form), filename, mode="replace").json()["version"] == 1


def test_a_fine_tuning_file_has_the_labelled_rows_that_the_filter_finds(editor):
    make_dataset(editor.actor, [{"q": "Hi", "expected": "Hello"}, {"q": "Hi again"}, {"q": "Bye", "expected": "Bye"}])
    assert [json.loads(line) for line in exported(editor, format="chat", q="hi").splitlines()] == [{"messages": CHAT}]


def test_a_cell_too_long_for_excel_is_refused_not_cut(editor):
    make_dataset(editor.actor, [{"q": "x" * 40_000}])
    assert "does not fit" in editor.api.get("/api/v1/datasets/qa/export?format=xlsx").json()["format"][0]
