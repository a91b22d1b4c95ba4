"""Import does what the preview showed. The forms are sent as a browser would send them."""

from html.parser import HTMLParser

import pytest

from datasets.actions import uploads
from datasets.actions.rows import Change, edit_row
from datasets.models import Dataset
from datasets.values import glimpse
from tests.datasets.factories import make_dataset, rows_of


class Preview(HTMLParser):
    def __init__(self, member, content, filename="qa.csv"):
        super().__init__()
        self.client = member.client
        self.address = uploads.stage(content.encode(), filename, actor=member.actor).get_absolute_url()
        self.show(self.client.get(self.address))

    def show(self, response):
        self.fields, self.text = {}, response.text
        self.feed(response.text.partition('id="preview"')[2].partition("</form>")[0])
        return response

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "input" and (attrs.get("type") != "checkbox" or "checked" in attrs):
            self.fields.setdefault(attrs["name"], []).append(attrs["value"])
        elif tag == "select":
            self.select = attrs["name"]
        elif tag == "option" and (self.select not in self.fields or "selected" in attrs):
            self.fields[self.select] = [attrs["value"]]

    def choose(self, **choices):
        self.show(self.client.get(self.address, self.fields | choices))

    def press_import(self, **choices):
        return self.show(self.client.post(self.address, self.fields | choices))


@pytest.fixture
def dataset(editor):
    rows = [{"id": "1", "q": "old", "topic": "t", "expected": "a"}]
    return make_dataset(editor.actor, rows, key="id", metadata=["topic"])


def roles():
    dataset = Dataset.objects.get()
    return dataset.key_name, [field["role"] for field in dataset.fields]


def test_naming_a_dataset_brings_its_key_and_metadata(editor, dataset):
    preview = Preview(editor, "id,q,topic,expected\n1,new,t,a", "revised.csv")
    preview.choose(name="qa")
    assert "0 added, 1 changed" in preview.text
    preview.press_import()
    assert (len(rows_of(editor)), roles()) == (1, ("id", ["input", "input", "metadata"]))


def test_choices_outlast_another_letter_case_and_a_refusal(editor, dataset):
    preview = Preview(editor, "ID,Q,Topic,Expected\n1,new,t,a\n2,new,t,b")
    preview.choose(key="q")
    assert "has the same key" in preview.text
    preview.choose(key="id")
    preview.press_import()
    assert (len(rows_of(editor)), roles()) == (2, ("id", ["input", "input", "metadata"]))


def test_an_edit_since_the_preview_is_not_overwritten_unseen(editor, dataset):
    preview = Preview(editor, "id,q,topic,expected\n1,old,t,a\n2,more,t,b")
    [row] = rows_of(editor)
    edit_row(dataset, row["id"], row["revision"], Change(expected="mended"), actor=editor.actor)
    preview.press_import()
    assert ("1 added, 1 changed" in preview.text, rows_of(editor)[0]["expected"]) == (True, "mended")
    preview.press_import()
    assert [row["expected"] for row in rows_of(editor)] == ["a", "b"]


def test_a_dataset_that_was_not_previewed_is_not_imported_into(editor, dataset):
    Preview(editor, "other\nx", "other.csv").press_import(name="qa")
    assert Dataset.objects.get().version == 1


def test_typed_column_names_are_imported_as_shown(editor):
    preview = Preview(editor, "x,y\n1,2")
    preview.choose(header_row="0")
    preview.choose(columns="a, b")
    preview.choose(header_row="1")
    preview.press_import()
    assert [row["inputs"] for row in rows_of(editor)] == [{"a": "1", "b": "2"}]


def test_a_header_that_wraps_is_one_line(editor):
    assert Preview(editor, 'q,"best\nanswer"\n1,2').fields["expected"] == ["best answer"]


def test_progress_is_a_page_that_can_be_reloaded(editor, monkeypatch):
    monkeypatch.setattr(uploads, "AT_ONCE_BYTES", 0)
    preview = Preview(editor, "q\nx")
    assert preview.press_import().url == preview.address


@pytest.mark.parametrize(
    ("turn", "shown"),
    [
        ({"content": [{"type": "text", "text": "What?"}, {"type": "image_url", "image_url": {}}]}, "What? [image_url]"),
        ({"content": None, "tool_calls": [{"function": {"name": "look", "arguments": "{}"}}]}, "look({})"),
        ({"content": ""}, ""),
    ],
)
def test_a_conversation_is_shown_as_words(turn, shown):
    assert glimpse([{"role": "user"} | turn]) == shown


@pytest.mark.parametrize("heading", ["Correct answer", "Expected Answer", "answer"])
def test_the_column_of_right_answers_is_taken_as_expected(editor, heading):
    Preview(editor, f"Question,{heading}\nCapital of Peru?,Lima").press_import(name="qa")
    assert rows_of(editor)[0]["expected"] == "Lima"
