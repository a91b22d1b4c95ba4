from dataclasses import asdict, dataclass
from typing import Annotated, Any

from asgiref.sync import async_to_sync
from django.core.exceptions import ValidationError
from rest_framework.request import Request

from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body
from experiments.spec import Name
from history.validating import Described, Shape
from playground.actions import prepare_call
from playground.panels import Panel
from prompts.api.fetching import Message
from prompts.content import Content
from providers.chat import CallError, Reply
from providers.models import Provider


class Asking(Shape):
    provider: Name
    model: Name
    messages: Annotated[Any, Described(list[Message])]
    params: dict[str, Any] = {}
    variables: dict[str, Any] = {}


@dataclass(frozen=True)
class AnswerJson(Reply):
    recorded: bool = False


class Answer(Endpoint):
    refusals = {424: "The provider did not answer."}

    def post(self, request: Request, body: Body[Asking]) -> AnswerJson:
        """Ask a model."""
        asked = body.read()
        provider = Provider.find(self.actor.project, asked.provider, "provider")
        panel = Panel("", Content.checked(asked.messages, asked.model, asked.params), provider)
        try:
            reply = async_to_sync(prepare_call(panel, asked.variables, actor=self.actor).answer)()
        except CallError as error:
            raise ValidationError({"provider": ValidationError(str(error), "unanswered")}) from None
        return AnswerJson(**asdict(reply), recorded=provider.is_recorded)
