"""What we send is what the provider's own SDK sends to the same server, given the request in that API's words."""

from contextlib import suppress
from operator import attrgetter

import anthropic
import openai
import pytest
from pydantic import TypeAdapter

from benchmarks.provider import picture, spoken
from providers.actions import check_connection
from providers.calls import Drawing, Speech, Transcription
from providers.chat import CallError, Chat
from providers.formats.azure import API_VERSION
from providers.streaming import Stream
from tests.providers.calling import Job, ask
from tests.providers.formats.shapes import CALL, FUNCTION_CALL, SCHEMA, TOOL, TOOL_USE, speaking, text
from tests.support.provider import failure

KEY = "sk-test-key"
PHOTO, DATA = "https://example.com/sky.png", "data:image/png;base64,AAAA"
IMAGES = [{"type": "image_url", "image_url": {"url": url}} for url in (PHOTO, DATA)]
INPUT_IMAGES = [{"type": "input_image", "image_url": url, "detail": "auto"} for url in (PHOTO, DATA)]
IMAGE_BLOCKS = [
    {"type": "image", "source": {"type": "url", "url": PHOTO}},
    {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}},
]
MESSAGES = [
    {"role": "system", "content": "Be brief."},
    {"role": "user", "content": [text("Weather in Åre?"), *IMAGES]},
    {"role": "assistant", "content": "Looking.", "tool_calls": [CALL]},
    {"role": "tool", "tool_call_id": "c1", "content": "Snow"},
]
FORMAT = {"name": "place", "schema": SCHEMA, "strict": True}
PARAMS = {
    "max_completion_tokens": 50,
    "reasoning_effort": "low",
    "tools": [TOOL],
    "tool_choice": {"type": "function", "function": {"name": "weather"}},
    "parallel_tool_calls": False,
    "response_format": {"type": "json_schema", "json_schema": FORMAT},
}
AS_RESPONSE = {
    "input": [
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "input_text", "text": "Weather in Åre?"}, *INPUT_IMAGES]},
        {"role": "assistant", "content": "Looking."},
        FUNCTION_CALL,
        {"type": "function_call_output", "call_id": "c1", "output": "Snow"},
    ],
    "max_output_tokens": 50,
    "reasoning": {"effort": "low"},
    "tools": [
        {"type": "function", "name": "weather", "description": "Today's.", "parameters": SCHEMA, "strict": False}
    ],
    "tool_choice": {"type": "function", "name": "weather"},
    "parallel_tool_calls": False,
    "text": {"format": {"type": "json_schema", **FORMAT}},
    "store": False,
}
AS_MESSAGE = {
    "system": "Be brief.",
    "messages": [
        {"role": "user", "content": [text("Weather in Åre?"), *IMAGE_BLOCKS]},
        {"role": "assistant", "content": [text("Looking."), TOOL_USE]},
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "c1", "content": "Snow"}]},
    ],
    "max_tokens": 50,
    "tools": [{"name": "weather", "description": "Today's.", "input_schema": SCHEMA}],
    "tool_choice": {"type": "tool", "name": "weather", "disable_parallel_tool_use": True},
    "output_config": {"effort": "low", "format": {"type": "json_schema", "schema": SCHEMA}},
}


def client_for(kind, url):
    if kind == "azure":
        return openai.AzureOpenAI(azure_endpoint=url.removesuffix("/v1"), api_key=KEY, api_version=API_VERSION)
    if kind == "anthropic":
        return anthropic.Anthropic(base_url=url.removesuffix("/v1"), api_key=KEY)
    return openai.OpenAI(base_url=url, api_key=KEY)


def create(client, kind, **options):
    if kind == "anthropic":
        return client.messages.create(**AS_MESSAGE, **options)
    if kind == "responses":
        return client.responses.create(**AS_RESPONSE, **options)
    usage = {"stream_options": {"include_usage": True}} if "stream" in options else {}
    return client.chat.completions.create(messages=MESSAGES, **PARAMS, **usage, **options)


def addressing(mock):
    names = ("authorization", "api-key", "x-api-key", "anthropic-version")
    return [(path, *map(headers.get, names)) for path, headers in zip(mock.paths, mock.headers, strict=True)]


@pytest.fixture(params=["openai", "responses", "anthropic", "azure", "gemini"])
def each(request, provider, mock, admin):
    url = mock.url.removesuffix("/v1") if request.param == "azure" else mock.url
    return speaking(request.param, provider, admin, base_url=url, api_key=KEY)


@pytest.mark.parametrize("options", [{}, {"stream": True}])
def test_a_chat(each, mock, options):
    mock.answer = lambda _: failure(400)
    job = Job(each)
    with suppress(CallError):
        job.run(job.caller.call(job.provider_id, Chat("my model", MESSAGES, PARAMS), Stream() if options else None))
    with client_for(each.kind, mock.url) as client, suppress(openai.BadRequestError, anthropic.BadRequestError):
        create(client, each.kind, model="my model", **options)
    ours, theirs = zip(addressing(mock), mock.requests, strict=True)
    assert ours == theirs


WAV, PNG = ("audio.wav", spoken("Hej"), "audio/wav"), ("image.png", picture("sky"), "image/png")
VOICE = {"voice": "alloy", "response_format": "wav", "speed": 1.5, "instructions": "Softly."}
HEARING = {
    "languages": ["sv", "en"],
    "temperature": 0.2,
    "chunking_strategy": {"type": "server_vad", "threshold": 0.5},
}
LOOK = {"size": "1024x1024", "quality": "low", "n": 1, "output_format": "png"}


@pytest.mark.parametrize("each", ["openai", "responses", "azure"], indirect=True)
@pytest.mark.parametrize(
    ("call", "method", "arguments"),
    [
        (Speech("my model", "Hej, Åre", VOICE), "audio.speech.create", {"input": "Hej, Åre"}),
        (Transcription("my model", WAV[1]), "audio.transcriptions.create", {"file": WAV}),
        (
            Transcription("my model", WAV[1], "Åre", HEARING),
            "audio.transcriptions.create",
            {"file": WAV, "prompt": "Åre"},
        ),
        (Drawing("my model", "Åre", (), LOOK), "images.generate", {"prompt": "Åre"}),
        (Drawing("my model", "Åre", (PNG[1],), LOOK), "images.edit", {"prompt": "Åre", "image": PNG}),
        (Drawing("my model", "Åre", (PNG[1], PNG[1])), "images.edit", {"prompt": "Åre", "image": [PNG, PNG]}),
    ],
)
def test_speech_transcription_and_images(each, mock, call, method, arguments):
    assert ask(each, call).latency_ms
    with client_for(each.kind, mock.url) as client:
        attrgetter(method)(client)(model="my model", **call.params, **arguments)
    encodings = [headers["content-type"].partition(";")[0] for headers in mock.headers]
    ours, theirs = zip(addressing(mock), encodings, mock.requests, strict=True)
    assert ours == theirs


@pytest.mark.parametrize("each", ["gemini"], indirect=True)
def test_an_image_from_gemini(each, mock):
    assert ask(each, Drawing("my model", "Åre")).media
    with client_for(each.kind, mock.url) as client:
        client.images.generate(model="my model", prompt="Åre", response_format="b64_json")
    ours, theirs = zip(addressing(mock), mock.requests, strict=True)
    assert ours == theirs


def test_the_list_of_models(each, mock, admin):
    assert check_connection(each, actor=admin.actor).listed == ["strong", "weak"]
    with client_for(each.kind, mock.url) as client:
        client.models.list(**({"limit": 1000} if each.kind == "anthropic" else {}))
    ours, theirs = addressing(mock)
    assert ours == theirs


@pytest.mark.parametrize(
    ("shape", "value"),
    [
        *((anthropic.types.ImageBlockParam, block) for block in IMAGE_BLOCKS),
        (openai.types.responses.ResponseInputImageParam, INPUT_IMAGES[0]),
        (openai.types.chat.ChatCompletionContentPartImageParam, IMAGES[0]),
        (anthropic.types.ToolUseBlockParam, TOOL_USE),
        (anthropic.types.ToolResultBlockParam, AS_MESSAGE["messages"][2]["content"][0]),
        (anthropic.types.ToolChoiceParam, AS_MESSAGE["tool_choice"]),
        (anthropic.types.OutputConfigParam, AS_MESSAGE["output_config"]),
        (openai.types.responses.FunctionToolParam, AS_RESPONSE["tools"][0]),
        (openai.types.responses.ResponseFunctionToolCallParam, FUNCTION_CALL),
        (openai.types.responses.ResponseTextConfigParam, AS_RESPONSE["text"]),
    ],
)
def test_the_nested_shapes_are_the_sdks_own(shape, value):
    """An SDK checks the names of its arguments, but sends whatever is inside them."""
    assert TypeAdapter(shape).validate_python(value) == value
