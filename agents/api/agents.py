from datetime import datetime
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from rest_framework import serializers
from rest_framework.request import Request
from typing_extensions import TypedDict

from accounts.models import not_found
from agents.actions.drafts import discard_draft, save_draft
from agents.actions.versions import archive_agent, create_agent, publish, resolved
from agents.graph import Step
from agents.models import Agent, AgentVersion, Draft
from agents.tools import Tool
from agents.trying import Tried, try_agent
from agents.views.reading import with_latest
from agents.wording import changes_between, names_in
from datasets.models import Dataset
from evalsite.api.endpoint import Endpoint
from evalsite.api.shapes import Body, Created, Page, Query, Structured, filled

PARTS = ("steps", "tools")


class OptionalGraph(serializers.Serializer[Any]):
    steps = Structured(list[Step], required=False)
    tools = Structured(list[Tool], required=False)


class NewAgent(OptionalGraph):
    name = serializers.CharField()
    note = serializers.CharField(default="", allow_blank=True)


class AgentDraftFields(OptionalGraph):
    steps = Structured(list[Step])
    base = serializers.IntegerField(default=None, min_value=0, help_text="The latest version that you have seen.")


class NewAgentVersion(AgentDraftFields):
    note = serializers.CharField(default="", allow_blank=True)


class WhichAgents(serializers.Serializer[Any]):
    archived = serializers.BooleanField(default=False, help_text="The archived ones, in place of the others.")


class AgentChanges(serializers.Serializer[Any]):
    archived = serializers.BooleanField()


class WhichAgentVersion(serializers.Serializer[Any]):
    version = serializers.IntegerField(default=None)


class AgentTrial(OptionalGraph, WhichAgentVersion):
    inputs = serializers.DictField(default=dict)
    dataset = serializers.CharField(default="")
    row = serializers.IntegerField(default=None, min_value=0, max_value=2**62)


class TwoAgentVersions(serializers.Serializer[Any]):
    before = serializers.IntegerField()
    after = serializers.IntegerField()


class AgentJson(TypedDict):
    id: UUID
    name: str
    version: int | None
    archived: bool
    created_at: datetime


class AgentVersionJson(TypedDict):
    id: UUID
    name: str
    version: int
    version_hash: str
    variables: list[str]
    steps: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    note: str
    author: str
    created_at: datetime


class AgentDraftJson(TypedDict):
    steps: list[dict[str, Any]]
    tools: list[dict[str, Any]]
    base: int
    saved_at: datetime


class AgentChangeJson(TypedDict):
    kind: str
    name: str
    part: str
    before: str
    after: str


class AgentDiffJson(TypedDict):
    changes: list[AgentChangeJson]


def agent_json(agent: Agent, latest: list[AgentVersion]) -> AgentJson:
    return filled(AgentJson, agent, version=latest[0].number if latest else None, archived=bool(agent.archived_at))


def version_json(version: AgentVersion) -> AgentVersionJson:
    named = {"id": version.agent_id, "name": version.agent.name, "version": version.number}
    return filled(AgentVersionJson, version, **named, **version.content, author=version.author_name)


def draft_json(draft: Draft) -> AgentDraftJson:
    return filled(AgentDraftJson, draft, **draft.content)


def content_in(given: dict[str, Any]) -> dict[str, Any] | None:
    return {part: given[part] for part in PARTS if part in given} or None


class AgentEndpoint(Endpoint):
    def agent(self, reference: str) -> Agent:
        return Agent.find(self.actor.project, reference, "agent")


class Agents(AgentEndpoint):
    def get(self, request: Request, query: Query[WhichAgents]) -> Page[AgentJson]:
        """List agents."""
        agents = with_latest(self.actor.project, query.read()["archived"])
        return self.paged(agents, lambda agent: agent_json(agent, agent.latest), "name")

    def post(self, request: Request, body: Body[NewAgent]) -> Created[AgentJson]:
        """Create an agent. With steps, its first version is published."""
        given = body.read()
        agent = create_agent(given["name"], content_in(given), given["note"], actor=self.actor)
        return agent_json(agent, list(agent.versions.all()))


class OneAgent(AgentEndpoint):
    def get(self, request: Request, reference: str, query: Query[WhichAgentVersion]) -> AgentVersionJson:
        """Get an agent. By default, its latest version."""
        return version_json(self.agent(reference).version(query.read()["version"]))

    def patch(self, request: Request, reference: str, body: Body[AgentChanges]) -> AgentJson:
        """Archive or unarchive an agent."""
        agent = self.agent(reference)
        archive_agent(agent, body.read()["archived"], actor=self.actor)
        return agent_json(agent, list(agent.versions.all()[:1]))


class Versions(AgentEndpoint):
    def get(self, request: Request, reference: str) -> Page[AgentVersionJson]:
        """List an agent's versions."""
        return self.paged(self.agent(reference).versions.all(), version_json, "-number")

    def post(self, request: Request, reference: str, body: Body[NewAgentVersion]) -> Created[AgentVersionJson]:
        """Publish an agent. If nothing differs from the latest, that one is given."""
        agent, given = self.agent(reference), body.read()
        return version_json(publish(agent, content_in(given), given["note"], base=given["base"], actor=self.actor)[0])


class OwnDraft(AgentEndpoint):
    reader = Endpoint.writer

    def get(self, request: Request, reference: str) -> AgentDraftJson:
        """Get your draft of an agent."""
        if draft := self.agent(reference).drafts.filter(author=self.actor.user).first():
            return draft_json(draft)
        raise ValidationError({"draft": not_found("You have no draft of this agent.")})

    def put(self, request: Request, reference: str, body: Body[AgentDraftFields]) -> AgentDraftJson:
        """Save your draft of an agent."""
        agent, given = self.agent(reference), body.read()
        return draft_json(save_draft(agent, content_in(given), base=given["base"], actor=self.actor))

    def delete(self, request: Request, reference: str) -> None:
        """Discard your draft of an agent."""
        discard_draft(self.agent(reference), actor=self.actor)


class Diff(AgentEndpoint):
    def get(self, request: Request, reference: str, query: Query[TwoAgentVersions]) -> AgentDiffJson:
        """Compare agent versions."""
        agent, asked = self.agent(reference), query.read()
        before, after = (agent.version(asked[side]).graph for side in ("before", "after"))
        changes: list[AgentChangeJson] = [
            {
                "kind": part.kind,
                "name": part.name,
                "part": change.title,
                "before": "".join(piece.text for piece in change.pieces if piece.kind != "added"),
                "after": "".join(piece.text for piece in change.pieces if piece.kind != "removed"),
            }
            for part, found in changes_between(before, after, names_in(self.actor.project)).items()
            for change in found
            if change.state != "same"
        ]
        return {"changes": changes}


class TryAgent(AgentEndpoint):
    def post(self, request: Request, reference: str, body: Body[AgentTrial]) -> Tried:
        """Try an agent. A version, or the steps given, runs on inputs or on a dataset's row. Nothing is saved."""
        agent, given, project = self.agent(reference), body.read(), self.actor.project
        content, row = content_in(given), {}
        graph = resolved(content, project) if content else agent.version(given["version"]).graph
        if given["dataset"]:
            dataset = Dataset.find(project, given["dataset"], "dataset")
            if given["row"] is None:
                raise ValidationError({"row": "Give the id of one of the dataset's rows."})
            row = dataset.by_name(dataset.row(given["row"]).values)
        return try_agent(graph, row | given["inputs"], actor=self.actor)
