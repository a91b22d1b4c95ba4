"""Gemini's compatible endpoint. Chat completions reads its errors and usage, since gateways pass those on."""

from typing import Any

from providers.formats.openai import ChatCompletions
from providers.models import ModelType


class Gemini(ChatCompletions):
    types = (ModelType.LLM, ModelType.IMAGE)

    def read_models(self, status: int, body: Any) -> list[str]:
        """It lists a model as "models/NAME", whereas requests and price lists say "NAME"."""
        return [name.removeprefix("models/") for name in super().read_models(status, body)]
