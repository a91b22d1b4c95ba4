from dataclasses import asdict
from typing import Any

from asgiref.sync import async_to_sync
from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from experiments.spec import Name, Shape
from playground.actions import prepare_call
from playground.panels import Panel
from prompts.content import Content
from providers.chat import CallError
from providers.models import Provider


class Question(Shape):
    provider: Name
    model: Name
    messages: Any
    params: dict[str, Any] = {}
    variables: dict[str, Any] = {}


class Answer(Endpoint):
    def post(self, request: Request) -> Response:
        asked = Question.parse(request.data)
        provider = Provider.find(self.actor.project, asked.provider, "provider")
        panel = Panel("", Content.checked(asked.messages, asked.model, asked.params), provider)
        try:
            reply = async_to_sync(prepare_call(panel, asked.variables, actor=self.actor).answer)()
        except CallError as error:
            return Response({"provider": [str(error)]}, status=424)
        return Response(asdict(reply) | {"recorded": provider.is_recorded})
