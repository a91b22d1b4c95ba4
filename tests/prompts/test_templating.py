import pytest
from hypothesis import given
from hypothesis import strategies as st

from prompts.templating import MissingVariableError, compile_messages, fill, marked, names_in, variables

texts = st.text('{}ab #%"\\1\n', max_size=30)


def test_a_value_is_never_parsed_again():
    assert fill("Fix: {{src}}", {"src": "{# {{key}}", "key": "x"}) == "Fix: {# {{key}}"


def test_an_object_goes_in_as_json():
    assert fill("Check {{output}}", {"output": {"paid": True, "note": None}}) == 'Check {"paid": true, "note": null}'


def test_a_name_is_whatever_a_column_may_be_called():
    assert names_in("{{Best Answer}} {{ first-name }} {{質問}} {{first-name}}") == ["Best Answer", "first-name", "質問"]


@pytest.mark.parametrize("text", ['{{"a": 1}}', "{% if x %}", "{# note", "{{}}", "{{ }}", "{a}", "{{a\nb}}"])
def test_other_braces_are_left_alone(text):
    assert fill(text, {}) == text


def test_a_missing_variable_is_named():
    with pytest.raises(MissingVariableError, match="city"):
        fill("{{city}}", {"City": "Oslo"})


def test_the_text_parts_of_a_message_are_filled():
    image = {"type": "image_url", "image_url": {"url": "{{not}}"}}
    messages = [{"role": "user", "content": [{"type": "text", "text": "{{a}}"}, image]}]
    assert variables(messages) == ["a"]
    assert compile_messages(messages, {"a": "x"})[0]["content"] == [{"type": "text", "text": "x"}, image]


@given(texts, texts)
def test_any_value_arrives_as_it_is(first, second):
    assert fill("<{{a}}|{{b}}>", {"a": first, "b": second}) == f"<{first}|{second}>"


@given(texts)
def test_the_names_listed_are_all_that_filling_needs(template):
    filled = fill(template, dict.fromkeys(names_in(template), "·"))
    assert filled == "".join("·" if is_variable else text for text, is_variable in marked(template))
    assert "".join(text for text, _ in marked(template)) == template
