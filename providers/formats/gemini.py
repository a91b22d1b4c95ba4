"""Gemini's compatible endpoint. Chat completions reads its errors and usage, since gateways pass those on."""

from typing import Any

from providers.calls import Drawing, MediaCall
from providers.chat import Params
from providers.formats.media import Post
from providers.formats.openai import ChatCompletions
from providers.formats.translating import cannot_take, refuse
from providers.models import ModelType

IGNORED = ("quality", "background", "output_format", "output_compression", "moderation", "style", "input_fidelity")


class Gemini(ChatCompletions):
    types = (ModelType.LLM, ModelType.IMAGE)

    def write_media(self, call: MediaCall) -> Post:
        if isinstance(call, Drawing) and call.images:
            raise cannot_take("an image to edit")
        return super().write_media(call)

    def write_media_params(self, model_type: str, params: Params) -> Params:
        params = super().write_media_params(model_type, params)
        refuse(params, IGNORED)
        return {"response_format": "b64_json"} | params

    def read_models(self, status: int, body: Any) -> list[str]:
        """It lists a model as "models/NAME", whereas requests and price lists say "NAME"."""
        return [name.removeprefix("models/") for name in super().read_models(status, body)]
