from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, Structured, filled
from experiments.lookup import columns_covering
from experiments.models import Column
from jobs.models import Status
from prompts import actions, wording
from prompts.api.fetching import Message, PromptVersionJson, WordingJson, described
from prompts.models import Draft, Prompt, PromptVersion
from prompts.views.reading import summarised


class WordingIn(serializers.Serializer[Any]):
    name = serializers.CharField()
    messages = Structured(list[Message])
    note = serializers.CharField(default="", allow_blank=True, max_length=10_000)
    model = serializers.CharField(default="", allow_blank=True)
    params = Structured(dict[str, Any], default=None, allow_null=True)


class VersionIn(serializers.Serializer[Any]):
    version = serializers.IntegerField()


class PairIn(serializers.Serializer[Any]):
    before = serializers.IntegerField()
    after = serializers.IntegerField(default=None)


class PromptJson(TypedDict):
    id: UUID
    name: str
    version: int | None
    labels: dict[str, int]


class LabelledVersionJson(PromptVersionJson):
    labels: list[str]


class DraftJson(WordingJson):
    id: int
    saved_at: datetime


class CoverJson(TypedDict):
    id: UUID
    name: str
    status: Status
    column: UUID
    model: str


class PieceJson(TypedDict):
    kind: Literal["same", "removed", "added"]
    text: str


class PromptChangeJson(TypedDict):
    title: str
    state: str
    pieces: list[PieceJson]


class PromptDiffJson(TypedDict):
    before: int
    after: int
    changes: list[PromptChangeJson]


def prompt_json(prompt: Any) -> PromptJson:
    labels = {label.name: label.version.number for label in prompt.labels.all()}
    return filled(PromptJson, prompt, version=next((version.number for version in prompt.latest), None), labels=labels)


def labelled_json(version: PromptVersion) -> LabelledVersionJson:
    return {**described(version.prompt.name, version), "labels": [label.name for label in version.labels.all()]}


def draft_json(draft: Draft) -> DraftJson:
    return filled(DraftJson, draft, author=draft.author_name)


def cover_json(column: Column) -> CoverJson:
    return filled(CoverJson, column.experiment, column=column.pk, model=column.model)


class Prompts(Endpoint):
    open_to_applications = ("GET",)

    def get(self, request: Request) -> Page[PromptJson]:
        """List prompts."""
        return self.paged(summarised(Prompt.objects.filter(project=self.actor.project)), prompt_json, "name")

    def post(self, request: Request, body: Body[WordingIn]) -> Created[PromptVersionJson]:
        """Publish a prompt."""
        return _created(actions.publish(**body.read(), actor=self.actor))


class OfPrompt(Endpoint):
    @property
    def prompt(self) -> Prompt:
        return Prompt.find(self.actor.project, self.kwargs["name"])


class Versions(OfPrompt):
    def get(self, request: Request, name: str) -> Page[LabelledVersionJson]:
        """List prompt versions."""
        return self.paged(self.prompt.versions.prefetch_related("labels"), labelled_json, "-number")


class Experiments(OfPrompt):
    def get(self, request: Request, name: str, number: int) -> Page[CoverJson]:
        """List a prompt version's experiments."""
        return self.paged(columns_covering(self.prompt.version(number)), cover_json, "id")


class Restore(OfPrompt):
    def post(self, request: Request, name: str, body: Body[VersionIn]) -> Created[PromptVersionJson]:
        """Restore a prompt version."""
        return _created(actions.restore(self.prompt.version(body.read()["version"]), actor=self.actor))


class Diff(OfPrompt):
    def get(self, request: Request, name: str, query: Query[PairIn]) -> PromptDiffJson:
        """Compare prompt versions."""
        before, after = map(self.prompt.version, query.read().values())
        changes = [
            filled(PromptChangeJson, change, pieces=[filled(PieceJson, piece) for piece in change.pieces])
            for change in wording.changes(before, after)
        ]
        return {"before": before.number, "after": after.number, "changes": changes}


class OneLabel(OfPrompt):
    def put(self, request: Request, name: str, label: str, body: Body[VersionIn]) -> LabelledVersionJson:
        """Move a label."""
        version = self.prompt.version(body.read()["version"])
        actions.move_label(label, version, actor=self.actor)
        return labelled_json(version)

    def delete(self, request: Request, name: str, label: str) -> None:
        """Remove a label."""
        actions.remove_label(label, self.prompt, actor=self.actor)


class Drafts(OfPrompt):
    def get(self, request: Request, name: str) -> Page[DraftJson]:
        """List drafts."""
        return self.paged(self.prompt.drafts.all(), draft_json, "-id")


class SaveDraft(Endpoint):
    def post(self, request: Request, body: Body[WordingIn]) -> Created[DraftJson]:
        """Save a draft."""
        return draft_json(actions.save_draft(**body.read(), actor=self.actor))


class OneDraft(OfPrompt):
    def get(self, request: Request, name: str, pk: int) -> DraftJson:
        """Get a draft."""
        return draft_json(get_object_or_404(self.prompt.drafts, pk=pk))

    def delete(self, request: Request, name: str, pk: int) -> None:
        """Discard a draft."""
        actions.discard_draft(get_object_or_404(self.prompt.drafts, pk=pk), actor=self.actor)


class PublishDraft(OfPrompt):
    def post(self, request: Request, name: str, pk: int) -> Created[PromptVersionJson]:
        """Publish a draft."""
        return _created(actions.publish_draft(get_object_or_404(self.prompt.drafts, pk=pk), actor=self.actor))


def _created(version: PromptVersion) -> PromptVersionJson:
    return described(version.prompt.name, version)
