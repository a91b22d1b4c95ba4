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
from providers.models import Provider

FORMATS: dict[str, type[Format]] = {
    Provider.Kind.OPENAI: ChatCompletions,
    Provider.Kind.RESPONSES: Responses,
    Provider.Kind.ANTHROPIC: Messages,
    Provider.Kind.AZURE: Azure,
    Provider.Kind.GEMINI: Gemini,
}


def format_of(provider: Provider) -> Format:
    return FORMATS[provider.kind](provider.base_url)


def check_carried(provider: Provider, params: Params) -> None:
    """Refuse now what every call would be refused for. The refusal names no field: that is the caller's to add."""
    if not provider.is_recorded:
        try:
            format_of(provider).write_params({name: value for name, value in params.items() if value is not None})
        except RequestError as error:
            raise ValidationError(f"Provider “{provider}” {error.problem}") from None
