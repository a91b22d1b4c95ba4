from hypothesis import given
from hypothesis import strategies as st

from history.diff import word_diff

texts = st.text("ab \n\r.語é", max_size=40)


def side(pieces, without):
    return "".join(text for kind, text in pieces if kind != without)


def changes(before, after):
    return [piece for piece in word_diff(before, after) if piece.kind != "same"]


@given(texts, texts)
def test_the_pieces_spell_both_texts(before, after):
    pieces = word_diff(before, after)
    assert (side(pieces, "added"), side(pieces, "removed")) == (before, after)


def test_neighbouring_words_change_as_one_phrase():
    assert changes("Answer in one word.", "Answer in two sentences.") == [
        ("removed", "one word"),
        ("added", "two sentences"),
    ]


def test_text_without_spaces_changes_by_character():
    assert changes("今天下雨了", "今天下雪了") == [("removed", "雨"), ("added", "雪")]


def test_long_texts_still_show_the_words_that_changed():
    lines = [f"Rule {number} says to be kind.\n" for number in range(15_000)]
    edited = ["Rule 0 says to be brief.\n", *lines[1:-1], "Rule 14999 says to be calm.\n"]
    assert [text for _, text in changes("".join(lines), "".join(edited))] == ["kind", "brief", "kind", "calm"]


def test_long_texts_with_nothing_in_common_are_replaced_whole():
    before, after = (" ".join(f"{letter}{number}" for number in range(50_000)) for letter in "ab")
    assert word_diff(before, after) == [("removed", before), ("added", after)]


def test_spaces_do_not_steer_the_alignment():
    assert changes("bug or other", "bug, shipping or other") == [("added", ", shipping")]
    assert changes("One. Two", "One.\nTwo") == [("removed", " "), ("added", "\n")]
