"""A panel is a prompt's wording on a model. It need not be saved to be asked."""

from collections.abc import Mapping
from contextlib import aclosing
from dataclasses import dataclass, replace
from typing import Any

from django.core.exceptions import ValidationError

from history.storable import storable
from jobs.guest import Guest
from prompts.content import Content
from prompts.models import PromptVersion
from prompts.templating import MissingVariableError, compile_messages
from providers.caller import Caller
from providers.chat import CallError, Chat, Reply
from providers.models import Provider
from providers.streaming import Stream


@dataclass(frozen=True)
class Panel:
    name: str
    content: Content
    provider: Provider

    def saved(self) -> PromptVersion | None:
        """The newest version of the prompt that says this, and is meant for this model or for any."""
        hashes = [self.content.hash, replace(self.content, model="").hash]
        versions = PromptVersion.objects.filter(prompt__project=self.provider.project_id, prompt__name=self.name)
        return versions.filter(fingerprint__in=hashes).select_related("prompt").first()

    def chat(self, variables: Mapping[str, Any]) -> Chat:
        if not self.content.model:
            raise ValidationError({"model": "Name a model."})
        try:
            return Chat(self.content.model, compile_messages(self.content.messages, variables), self.content.params)
        except MissingVariableError as error:
            raise ValidationError({"variables": str(error)}) from None


class Call:
    """A call that is ready to make. Make it on a thread that may use the database."""

    def __init__(self, provider: Provider, chat: Chat) -> None:
        self.provider, self.chat, self.context = provider, chat, Guest()
        self._caller = Caller(self.context, [provider])

    async def answer(self, stream: Stream | None = None) -> Reply:
        """Raises CallError."""
        async with aclosing(self.context.commons):
            reply = await self._caller.call(str(self.provider.pk), self.chat, stream)
        said = {name: getattr(reply, name) for name in ("text", "reasoning", "finish_reason", "tool_calls")}
        try:
            return replace(reply, **storable(said)[0])
        except ValueError as error:
            raise CallError(f"The answer cannot be shown. {error}") from None
