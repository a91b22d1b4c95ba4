from typing import Any
from uuid import UUID

from django.db.models import Exists, OuterRef, Prefetch, QuerySet, Subquery
from django.http import Http404, HttpResponse
from django.shortcuts import get_object_or_404, render

from accounts.models import Project
from accounts.roles import Role
from agents.models import Agent, AgentVersion, Draft
from agents.views.picture import picture_of, step_box
from agents.wording import changes_between, names_in, parts_of
from evalsite.pages.access import MemberRequest, member
from evalsite.pages.paging import Window
from prompts.wording import message_blocks, setting_blocks
from providers.formats.reading import object_of


@member(Role.VIEWER)
def index(request: MemberRequest) -> HttpResponse:
    archived = "archived" in request.GET
    agents = with_latest(request.actor.project, archived)
    window = Window.of(agents.count(), request.GET)
    return render(request, "agents/list.html", {"agents": agents[window.slice], "window": window, "archived": archived})


@member(Role.VIEWER)
def detail(request: MemberRequest, pk: UUID) -> HttpResponse:
    agent = find_agent(request, pk)
    context: dict[str, Any] = {"agent": agent, "drafts": agent.drafts.defer("content")}
    if version := asked_version(request, agent) or agent.versions.first():
        steps = version.graph.steps
        boxes = [step_box(f"step-{step.name}", step.name, step.model, len(step.tools)) for step in steps]
        for box in boxes:
            box.address = f"#{box.id}"
        parts = parts_of(version.graph, names_in(agent.project))
        context |= {
            "version": version,
            "latest": agent.versions.count(),
            "diagram": picture_of(boxes, {f"step-{step.name}": step.variables for step in steps}),
            "parts": [
                (part, message_blocks(one), setting_blocks(one), _arguments(one.params)) for part, one in parts.items()
            ],
        }
    return render(request, "agents/detail.html", context)


@member(Role.VIEWER)
def versions(request: MemberRequest, pk: UUID) -> HttpResponse:
    agent = find_agent(request, pk)
    window = Window.of(agent.versions.count(), request.GET)
    listed = agent.versions.defer("content")[window.slice]
    return render(request, "agents/versions.html", {"agent": agent, "window": window, "versions": listed})


@member(Role.VIEWER)
def diff(request: MemberRequest, pk: UUID) -> HttpResponse:
    agent = find_agent(request, pk)
    after = asked_version(request, agent, "after") or agent.versions.first()
    if after is None:
        raise Http404
    before = asked_version(request, agent, "before") or agent.version(max(after.number - 1, 1))
    context = {
        "agent": agent,
        "before": before,
        "after": after,
        "numbers": range(agent.versions.count(), 0, -1),
        "changes": changes_between(before.graph, after.graph, names_in(agent.project)).items(),
    }
    return render(request, "agents/diff.html", context)


def with_latest(project: Project, archived: bool) -> QuerySet[Any]:
    """Its agents, each with `latest` (a list of at most one version) and `has_draft`."""
    newest = AgentVersion.objects.filter(agent=OuterRef("agent")).values("number")[:1]
    latest = Prefetch("versions", AgentVersion.objects.filter(number=Subquery(newest)), to_attr="latest")
    drafted = Exists(Draft.objects.filter(agent=OuterRef("pk")))
    agents = Agent.objects.filter(project=project, archived_at__isnull=not archived)
    return agents.annotate(has_draft=drafted).prefetch_related(latest)


def find_agent(request: MemberRequest, pk: UUID) -> Agent:
    return get_object_or_404(Agent.objects.select_related("project"), pk=pk, project=request.actor.project)


def asked_version(request: MemberRequest, agent: Agent, parameter: str = "version") -> AgentVersion | None:
    asked = request.GET.get(parameter, "")[:9]
    return get_object_or_404(agent.versions, number=asked) if asked.isdecimal() else None


def _arguments(settings: dict[str, Any]) -> list[str]:
    return list(object_of(object_of(settings.get("arguments")).get("properties")))
