"""The wire formats. Each turns a `Chat` into a request, and what comes back into a `Reply` or a `RequestError`."""

from django.core.exceptions import ValidationError

from providers.chat import Params
from providers.failures import RequestError
from providers.formats.anthropic import Messages
from providers.formats.azure import Azure
from providers.formats.base import Format
from providers.formats.gemini import Gemini
from providers.formats.openai import ChatCompletions
from providers.formats.responses import Responses
from providers.models import ModelType, Provider

FORMATS: dict[str, type[Format]] = {
    Provider.Kind.OPENAI: ChatCompletions,
    Provider.Kind.RESPONSES: Responses,
    Provider.Kind.ANTHROPIC: Messages,
    Provider.Kind.AZURE: Azure,
    Provider.Kind.GEMINI: Gemini,
}


def format_of(provider: Provider) -> Format:
    return FORMATS[provider.kind](provider.base_url)


def check_carried(provider: Provider, params: Params, model_type: str = ModelType.LLM) -> None:
    """Refuse now what every call would be refused for. The refusal names no field: that is the caller's to add."""
    if provider.is_recorded:
        if model_type != ModelType.LLM:
            raise ValidationError(f"Provider “{provider}” only replays recorded chats.")
        return
    try:
        if model_type == ModelType.LLM:
            format_of(provider).write_params({name: value for name, value in params.items() if value is not None})
        else:
            format_of(provider).write_media_params(model_type, params)
    except RequestError as error:
        raise ValidationError(f"Provider “{provider}” {error.problem}") from None
