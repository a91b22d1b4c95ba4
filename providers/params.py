"""A model's parameters, in OpenAI's names. Those that we do not know go to the provider as they are."""

from collections.abc import Callable
from typing import Any

from django.core.exceptions import ValidationError

from history.fields import json_text
from history.storable import storable
from providers.models import ModelType

MAX_CHARACTERS = 500_000
OURS: dict[str, tuple[str, ...]] = {
    ModelType.LLM: ("model", "messages", "stream", "stream_options"),
    ModelType.TTS: ("model", "input", "stream", "stream_format"),
    ModelType.STT: ("model", "file", "prompt", "stream"),
    ModelType.IMAGE: ("model", "prompt", "image", "mask", "stream", "partial_images"),
}
AUDIO_FORMATS = ("mp3", "opus", "aac", "flac", "wav")  # not "pcm": with no header, nothing could play it
IMAGE_FORMATS = ("png", "jpeg", "webp", "gif")  # not "svg", which can hold script

Rule = tuple[Callable[[Any], bool], str]


def _number(low: float, high: float) -> Rule:
    return lambda value: type(value) in (int, float) and low <= value <= high, f"a number from {low} to {high}"


def _whole(low: int, high: int) -> Rule:
    return lambda value: type(value) is int and low <= value <= high, f"a whole number from {low:,} to {high:,}"


def _one_of(*choices: str) -> Rule:
    return lambda value: value in choices, " or ".join(f"“{choice}”" for choice in choices)


def _list_of(kind: type, value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, kind) for item in value)


FLAG: Rule = (lambda value: isinstance(value, bool), "true or false")
OBJECT: Rule = (lambda value: isinstance(value, dict), "an object")
TEXT: Rule = (lambda value: isinstance(value, str), "text")
ONE: Rule = (lambda value: type(value) is int and value == 1, "1, as a cell holds one answer. Use repetitions for more")
CHAT: dict[str, Rule] = {
    "temperature": _number(0, 2),
    "top_p": _number(0, 1),
    "presence_penalty": _number(-2, 2),
    "frequency_penalty": _number(-2, 2),
    "max_tokens": _whole(1, 10_000_000),
    "max_completion_tokens": _whole(1, 10_000_000),
    "top_logprobs": _whole(0, 20),
    "seed": (lambda value: type(value) is int and abs(value) < 2**63, "a whole number"),
    "n": ONE,
    "stop": (lambda value: isinstance(value, str) or _list_of(str, value), "text or a list of texts"),
    "reasoning_effort": (lambda value: isinstance(value, str), "text, such as “low”"),
    "tools": (lambda value: _list_of(dict, value), "a list of objects"),
    "tool_choice": (lambda value: isinstance(value, str | dict), "text, such as “auto”, or an object"),
    "response_format": OBJECT,
    "logit_bias": OBJECT,
    "logprobs": FLAG,
    "parallel_tool_calls": FLAG,
}
RULES: dict[str, dict[str, Rule]] = {
    ModelType.LLM: CHAT,
    ModelType.TTS: {
        "voice": (lambda value: isinstance(value, str | dict), "text, such as “alloy”"),
        "response_format": _one_of(*AUDIO_FORMATS),
        "speed": _number(0.25, 4),
        "instructions": TEXT,
    },
    ModelType.STT: {
        "temperature": _number(0, 1),
        "language": TEXT,
        "languages": (lambda value: _list_of(str, value), "a list of texts"),
        "response_format": _one_of("json", "verbose_json", "diarized_json"),
    },
    ModelType.IMAGE: {"n": ONE, "size": TEXT, "quality": TEXT, "output_format": _one_of(*IMAGE_FORMATS)},
}


def check_params(params: Any, model_type: str = ModelType.LLM) -> dict[str, Any]:
    """The parameters that are set, ready to store. The refusal names no field: that is the caller's to add."""
    if params is None:
        return {}
    if not isinstance(params, dict):
        raise ValidationError('Parameters must be an object, such as {"temperature": 0}.')
    try:
        chosen, _ = storable({name: value for name, value in params.items() if value is not None})
    except ValueError as error:
        raise ValidationError(str(error)) from None
    problems = [f"“{name}” is not a parameter: Evalsite sets it." for name in OURS[model_type] if name in chosen]
    problems += [
        f"“{name}” must be {wanted}."
        for name, (holds, wanted) in RULES[model_type].items()
        if name in chosen and not holds(chosen[name])
    ]
    if model_type == ModelType.STT and {"language", "languages"} <= chosen.keys():
        problems.append("Give “language” or “languages”, not both.")
    if len(json_text(chosen)) > MAX_CHARACTERS:
        problems.append(f"Parameters may hold {MAX_CHARACTERS:,} characters.")
    if problems:
        raise ValidationError(problems)
    return chosen
