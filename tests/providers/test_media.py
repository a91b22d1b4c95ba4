import base64
from contextlib import suppress

import pytest
from django.core.exceptions import ValidationError
from genai_prices.data_snapshot import get_snapshot
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.provider import picture, spoken
from media import store
from providers.actions import set_price
from providers.addresses import may_be_reached
from providers.calls import Drawing, Speech, Transcription
from providers.failures import RequestError
from providers.formats import check_carried, media
from providers.models import Provider
from providers.params import check_params
from providers.prices import PriceList, _usage, at_listed_price
from tests.providers.calling import Job, ask
from tests.providers.formats.shapes import speaking
from tests.support.provider import Answer, failure

WAV, PNG = spoken("Twenty characters..."), picture("cat")
SPEECH, HEARING, DRAWING = Speech("m", "Hello"), Transcription("m", WAV), Drawing("m", "A cat")
ENDPOINTS = {Speech: "speak", Transcription: "transcribe", Drawing: "draw"}
TOKENS = {"input_tokens": 100, "output_tokens": 1000, "total_tokens": 1100}


def drawn(content=PNG, **more):
    return {"created": 1, "data": [{"b64_json": base64.b64encode(content).decode()}], **more}


def answer(mock, call, *answers):
    """The last one stays."""
    setattr(mock, ENDPOINTS[type(call)], lambda _: answers[min(len(mock.requests), len(answers)) - 1])


def test_speech_is_heard_back(provider):
    audio = ask(provider, Speech("strong", "Good morning", {"voice": "alloy"})).media
    reply = ask(provider, Transcription("strong", audio))
    assert (reply.text, reply.cost) == ("Good morning", None)
    assert reply.latency_ms > 0


def test_a_stored_file_is_sent_by_its_reference(provider, mock, project):
    ask(provider, Transcription("m", store.write(project.pk, WAV).reference))
    ask(provider, Drawing("m", "A hat", (store.write(project.pk, PNG).reference,)))
    assert (mock.requests[0]["file"].data, mock.requests[1]["image"].data) == (WAV, PNG)


@pytest.mark.parametrize(
    ("call", "body", "prices", "tokens", "cost"),
    [
        (SPEECH, WAV, {"characters": 15}, None, 5 * 15e-6),
        (SPEECH, WAV, {"characters": 0}, None, 0),
        (SPEECH, WAV, {"input": 1, "output": 1}, None, None),
        (HEARING, {"text": "", "usage": {"type": "duration", "seconds": 30}}, {"minute": 0.006}, None, 0.003),
        (HEARING, {"text": "Hi"}, {"minute": 60}, None, (len(WAV) - 44) / 8000),
        (HEARING, {"text": "Hi", "usage": {"type": "tokens", **TOKENS}}, {"input": 10, "output": 1}, 100, 0.002),
        (DRAWING, drawn(usage=TOKENS, size="1024x1024", output_format="png"), {"image": 0.04}, 100, 0.04),
        (DRAWING, drawn(usage=TOKENS), {"input": 10, "output": 1}, 100, 0.002),
        (DRAWING, drawn(usage={"cost": 0.5}), {}, None, 0.5),
        (DRAWING, drawn(), {}, None, None),
    ],
)
def test_what_a_call_costs(provider, mock, admin, call, body, prices, tokens, cost):
    set_price(provider, "m", actor=admin.actor, **prices)
    answer(mock, call, body)
    reply = ask(provider, call)
    assert (reply.input_tokens, reply.cost) == (tokens, pytest.approx(cost))


def test_published_prices_go_by_characters_seconds_and_kinds_of_token(provider):
    provider.base_url = "https://api.openai.com/v1"
    cost = PriceList(provider).cost
    heard = media.read_media(HEARING, {"text": "", "usage": {"seconds": 60}})
    edit = media.read_media(DRAWING, drawn(usage=TOKENS | {"input_tokens_details": {"image_tokens": 80}}))
    assert cost("tts-1", media.read_media(SPEECH, {}, WAV)) == pytest.approx(5 * 15e-6)
    assert cost("gpt-4o-mini-tts", media.read_media(SPEECH, {}, WAV)) is None
    assert cost("whisper-1", heard) == pytest.approx(0.006)
    assert cost("gpt-image-2", edit) == pytest.approx((20 * 5 + 80 * 8 + 1000 * 30) / 1e6)


@pytest.mark.parametrize(("call", "body"), [(SPEECH, WAV), (HEARING, {"text": "Hi"}), (DRAWING, drawn())])
def test_a_passing_fault_is_retried(provider, mock, call, body):
    answer(mock, call, failure(500), Answer({"error": {"code": 502}}), body)
    assert ask(provider, call).latency_ms
    assert mock.requests == [mock.requests[0]] * 3


@pytest.mark.parametrize(
    ("call", "body", "words"),
    [
        (SPEECH, failure(400, "No such one.", param="voice"), "“voice”: No such one."),
        (SPEECH, failure(404, code="model_not_found"), "has no model “m”"),
        (SPEECH, b"", "other than audio. The file is empty."),
        (SPEECH, b"<html>Sign in</html>", "other than audio"),
        (SPEECH, PNG, "other than audio. It is an image."),
        (HEARING, failure(413, "Maximum content size limit exceeded"), "Maximum content size"),
        (HEARING, failure(429, code="insufficient_quota"), "no quota"),
        (DRAWING, failure(400, "Rejected by the safety system", code="moderation_blocked"), "safety system"),
        (DRAWING, {"data": []}, "other than an image"),
        (DRAWING, {"data": [{"b64_json": "é"}]}, "other than an image"),
        (DRAWING, drawn(b"<svg xmlns='http://www.w3.org/2000/svg'/>"), "other than an image"),
        (DRAWING, {"data": [{"url": "cat.png"}]}, "no web address"),
    ],
)
def test_a_failure_is_explained_and_not_paid_for_twice(provider, mock, call, body, words):
    answer(mock, call, body)
    assert words in ask(provider, call)
    assert len(mock.requests) == 1


def test_an_endpoint_that_a_server_lacks_leaves_the_same_model_its_chats(provider, mock):
    mock.speak = lambda _: failure(404)
    job = Job(provider)

    async def both():
        return await job.ask(Speech("strong", "Hello")), await job.ask()

    speech, chat = job.run(both())
    assert ("HTTP 404" in speech, chat.text) == (True, "The answer is 5.")


def test_a_reply_is_bounded(provider, mock, monkeypatch):
    monkeypatch.setattr("providers.link.MAX_MEDIA_MB", 1)
    mock.speak = lambda _: WAV + bytes(2**20)
    assert "more than 1 MB" in ask(provider, SPEECH)


def test_an_image_at_a_url_is_fetched_without_the_key_and_no_redirect_is_followed(provider, mock, admin):
    provider = speaking("openai", provider, admin, api_key="secret")
    mock.draw = lambda _: {"data": [{"url": f"{mock.url}/file?signature=1"}]}
    assert ask(provider, DRAWING).media == picture("file")
    assert ["Authorization" in headers for headers in mock.headers] == [True, False]
    mock.file = Answer(b"", 302, {"Location": f"{mock.url}/models"})
    assert "answered HTTP 302" in ask(provider, DRAWING)
    assert "/v1/models" not in mock.paths


@pytest.mark.parametrize("url", ["http://169.254.0.1/a.png", "http://[fe80::1]/a.png", "file:///a.png", "a.png", ""])
def test_where_an_image_may_not_be(url):
    assert not may_be_reached(url)


@pytest.mark.parametrize(
    ("kind", "model_type", "params", "named"),
    [
        ("openai", "tts", {"response_format": "pcm"}, "“response_format” must be “mp3” or"),
        ("openai", "tts", {"input": "Hi"}, "“input” is not a parameter"),
        ("openai", "stt", {"response_format": "srt"}, "“response_format”"),
        ("openai", "stt", {"language": "en", "languages": ["en"]}, "not both"),
        ("openai", "image", {"n": 2}, "“n” must be 1"),
        ("openai", "image", {"output_format": "svg"}, "“output_format”"),
        ("anthropic", "image", {}, "has no Image models"),
        ("gemini", "tts", {}, "has no TTS models"),
        ("gemini", "image", {"quality": "low"}, "“quality”"),
        ("recorded", "stt", {}, "only replays"),
    ],
)
def test_what_cannot_be_done_is_refused_by_name(kind, model_type, params, named):
    with pytest.raises(ValidationError, match=named):
        check_carried(Provider(kind=kind, base_url="http://gateway/v1"), check_params(params, model_type), model_type)


def test_a_file_that_does_not_fit_is_not_sent(provider, mock, admin):
    assert "as audio. It is an image." in ask(provider, Transcription("m", PNG))
    assert "an image to edit" in ask(speaking("gemini", provider, admin), Drawing("m", "A hat", (PNG,)))
    assert not mock.requests


NAMES = st.sampled_from(
    ["data", "b64_json", "url", "text", "usage", "seconds", "output_tokens_details", "image_tokens"]
)
JSON = st.recursive(
    st.none() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(NAMES, inner, max_size=3),
)


@given(st.dictionaries(NAMES, JSON), st.binary(max_size=40))
def test_any_json_is_an_answer_or_a_failure(body, tail):
    assert isinstance(media.image_address(body), str)
    with suppress(RequestError):
        assert media.read_media(DRAWING, drawn() | body).media == PNG
    with suppress(RequestError):
        assert isinstance(media.read_media(Transcription("m", WAV[:20] + tail), {"text": ""} | body).text, str)


def test_every_published_price_takes_every_kind_of_usage():
    usage = TOKENS | {"seconds": 3, "input_token_details": {"audio_tokens": 80}}
    replies = [
        media.read_media(SPEECH, {}, WAV),
        media.read_media(HEARING, {"text": "", "usage": usage}),
        media.read_media(DRAWING, drawn(usage=TOKENS | {"input_tokens_details": {"image_tokens": 80}})),
    ]
    hosts = get_snapshot().providers
    listings = [(host, model) for host in hosts if host.id in ("openai", "google", "groq") for model in host.models]
    costs = [at_listed_price(listing, _usage(reply)) for listing in listings for reply in replies]
    assert all(cost is None or cost > 0 for cost in costs)
    assert any(costs)
