from benchmarks.provider import picture, spoken
from providers.calls import Drawing, Speech, Transcription
from tests.providers.calling import ask


def test_speech_is_heard_back(provider):
    audio = ask(provider, Speech("strong", "Good morning", {"voice": "alloy"})).media
    assert audio == spoken("Good morning")
    reply = ask(provider, Transcription("strong", audio))
    assert (reply.text, reply.cost) == ("Good morning", None)
    assert reply.latency_ms > 0


def test_a_drawing_with_an_image_is_an_edit(provider, mock):
    assert ask(provider, Drawing("m", "A cat")).media == picture("A catm")
    assert ask(provider, Drawing("m", "A hat", (picture("cat"),))).media == picture("A hatm")
    assert mock.paths == ["/v1/images/generations", "/v1/images/edits"]
