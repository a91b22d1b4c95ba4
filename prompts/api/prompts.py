from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from evalsite.api.endpoint import Endpoint
from experiments.lookup import columns_covering
from prompts import actions, wording
from prompts.api.fetching import described
from prompts.models import Draft, Prompt, PromptVersion
from prompts.views.reading import summarised


class WordingIn(serializers.Serializer[Any]):
    name = serializers.CharField()
    messages = serializers.JSONField()
    note = serializers.CharField(default="", allow_blank=True, max_length=10_000)
    model = serializers.CharField(default="", allow_blank=True)
    params = serializers.JSONField(default=None, allow_null=True)


class VersionIn(serializers.Serializer[Any]):
    version = serializers.IntegerField()


class PairIn(serializers.Serializer[Any]):
    before = serializers.IntegerField()
    after = serializers.IntegerField(default=None)


class PromptOut(serializers.BaseSerializer[Any]):
    def to_representation(self, prompt: Any) -> dict[str, Any]:
        return {
            "id": prompt.pk,
            "name": prompt.name,
            "version": next((version.number for version in prompt.latest), None),
            "labels": {label.name: label.version.number for label in prompt.labels.all()},
        }


class VersionOut(serializers.BaseSerializer[PromptVersion]):
    def to_representation(self, version: PromptVersion) -> dict[str, Any]:
        return described(version.prompt.name, version) | {"labels": [label.name for label in version.labels.all()]}


class DraftOut(serializers.ModelSerializer[Draft]):
    author = serializers.CharField(source="author_name")

    class Meta:
        model = Draft
        fields = ["id", "messages", "model", "params", "variables", "note", "author", "saved_at"]


class CoverOut(serializers.Serializer[Any]):
    id = serializers.UUIDField(source="experiment_id")
    name = serializers.CharField(source="experiment.name")
    status = serializers.CharField(source="experiment.status")
    column = serializers.UUIDField(source="pk")
    model = serializers.CharField()


class Prompts(Endpoint):
    open_to_applications = ("GET",)

    def get(self, request: Request) -> Response:
        return self.page(summarised(Prompt.objects.filter(project=self.actor.project)), PromptOut, "name")

    def post(self, request: Request) -> Response:
        return _created(actions.publish(**self.read(WordingIn), actor=self.actor))


class OfPrompt(Endpoint):
    @property
    def prompt(self) -> Prompt:
        return Prompt.find(self.actor.project, self.kwargs["name"])


class Versions(OfPrompt):
    def get(self, request: Request, name: str) -> Response:
        return self.page(self.prompt.versions.prefetch_related("labels"), VersionOut, "-number")


class Experiments(OfPrompt):
    def get(self, request: Request, name: str, number: int) -> Response:
        return self.page(columns_covering(self.prompt.version(number)), CoverOut, "id")


class Restore(OfPrompt):
    def post(self, request: Request, name: str) -> Response:
        return _created(actions.restore(self.prompt.version(self.read(VersionIn)["version"]), actor=self.actor))


class Diff(OfPrompt):
    def get(self, request: Request, name: str) -> Response:
        before, after = map(self.prompt.version, self.read(PairIn, request.query_params).values())
        changes = [
            {"title": change.title, "state": change.state, "pieces": [piece._asdict() for piece in change.pieces]}
            for change in wording.changes(before, after)
        ]
        return Response({"before": before.number, "after": after.number, "changes": changes})


class OneLabel(OfPrompt):
    def put(self, request: Request, name: str, label: str) -> Response:
        version = self.prompt.version(self.read(VersionIn)["version"])
        actions.move_label(label, version, actor=self.actor)
        return Response(VersionOut(version).data)

    def delete(self, request: Request, name: str, label: str) -> Response:
        actions.remove_label(label, self.prompt, actor=self.actor)
        return Response(status=204)


class Drafts(OfPrompt):
    def get(self, request: Request, name: str) -> Response:
        return self.page(self.prompt.drafts.all(), DraftOut, "-id")


class SaveDraft(Endpoint):
    def post(self, request: Request) -> Response:
        return Response(DraftOut(actions.save_draft(**self.read(WordingIn), actor=self.actor)).data, status=201)


class OneDraft(OfPrompt):
    def delete(self, request: Request, name: str, pk: int) -> Response:
        actions.discard_draft(get_object_or_404(self.prompt.drafts, pk=pk), actor=self.actor)
        return Response(status=204)


class PublishDraft(OfPrompt):
    def post(self, request: Request, name: str, pk: int) -> Response:
        return _created(actions.publish_draft(get_object_or_404(self.prompt.drafts, pk=pk), actor=self.actor))


def _created(version: PromptVersion) -> Response:
    return Response(described(version.prompt.name, version), status=201)
