from typing import Any

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from prompts import actions
from prompts.models import Prompt, PromptVersion


class WordingIn(serializers.Serializer[Any]):
    name = serializers.CharField()
    messages = serializers.JSONField()
    note = serializers.CharField(default="", allow_blank=True, max_length=10_000)
    model = serializers.CharField(default="", allow_blank=True)
    params = serializers.JSONField(default=None, allow_null=True)


class Which(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None)


class VersionOut(serializers.ModelSerializer[PromptVersion]):
    id = serializers.UUIDField(source="prompt_id")
    name = serializers.CharField(source="prompt.name")
    version = serializers.IntegerField(source="number")
    author = serializers.CharField(source="author_name")

    class Meta:
        model = PromptVersion
        fields = ["id", "name", "version", "version_hash", "messages", "model", "params", "variables"]
        fields += ["note", "author", "created_at"]


class Prompts(Endpoint):
    def post(self, request: Request) -> Response:
        return Response(VersionOut(actions.publish(**self.read(WordingIn), actor=self.actor)).data, status=201)


class OnePrompt(Endpoint):
    open_to_applications = ("GET",)

    def get(self, request: Request, name: str) -> Response:
        prompt = Prompt.find(self.actor.project, name)
        if label := request.query_params.get("label"):
            version = prompt.labelled(label)
            if version is None:
                raise ValidationError(
                    {"label": ValidationError(f"“{prompt}” has no label “{label}”.", code="not_found")}
                )
        else:
            version = prompt.version(self.read(Which, request.query_params)["version"])
        return Response(VersionOut(version).data)
