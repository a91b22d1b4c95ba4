import base64

import pytest

from benchmarks.provider import picture, spoken
from media import store
from providers.attachments import image_part
from providers.chat import Chat
from tests.providers.calling import ask, question
from tests.providers.formats.shapes import speaking, text

PNG = picture("cat")
SENT = image_part(f"data:image/png;base64,{base64.b64encode(PNG).decode()}")


@pytest.fixture
def image(project):
    return str(store.write(project.pk, PNG).reference)


def test_a_reference_becomes_data_in_what_is_sent_alone(provider, mock, image):
    chat = question([text("What is it?"), image_part(image)])
    ask(provider, chat)
    assert mock.requests[0]["messages"][0]["content"] == [text("What is it?"), SENT]
    assert chat.messages[0]["content"][1] == image_part(image)


def test_a_reference_in_a_text_becomes_a_part_in_its_place(provider, mock, image):
    ask(provider, question(f"Is {image} the same as {image}\n"))
    assert mock.requests[0]["messages"][0]["content"] == [text("Is "), SENT, text(" the same as "), SENT]


def test_other_text_goes_as_it_is(provider, mock, image):
    messages = [{"role": "assistant", "content": image}, {"role": "user", "content": "Social media: good?"}]
    ask(provider, Chat("m", messages))
    assert mock.requests[0]["messages"] == messages


def test_what_cannot_be_sent_is_named(provider, mock, project, admin, image):
    audio, foreign = (
        str(store.write(pk, content).reference) for pk, content in [(project.pk, spoken("Hi")), (0, picture("theirs"))]
    )
    assert "not WAV audio" in ask(provider, question(audio))
    assert f"PNG image {foreign[-64:-56]}" in ask(provider, question(foreign))
    assert "only in a user's message" in ask(provider, Chat("m", [{"role": "system", "content": image}]))
    assert "a web address" in ask(provider, question([image_part("cat.png")]))
    detailed = {"type": "image_url", "image_url": {"url": image, "detail": "low"}}
    assert "“detail”" in ask(speaking("anthropic", provider, admin), question([detailed]))
    assert not mock.requests
