from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.actor import Actor
from accounts.models import Project
from accounts.roles import Role
from agents.graph import Graph, read_graph
from agents.models import Agent, AgentVersion, Service
from history.audit import authorship, record
from history.storable import storable
from providers.models import Provider

MAX_NOTE = 2000


@transaction.atomic
def create_agent(name: str, content: Any = None, note: str = "", *, actor: Actor) -> Agent:
    """With `content`, which is `{"steps", "tools"}`, its first version is published too."""
    actor.require(Role.EDITOR)
    agent = Agent(project=actor.project, name=storable(name.strip())[0])
    agent.clean_fields()
    agent.check_name()
    agent.save()
    record(actor, "agent.created", agent)
    if content is not None:
        publish(agent, content, note, actor=actor)
    return agent


@transaction.atomic
def archive_agent(agent: Agent, archived: bool, *, actor: Actor) -> None:
    """An archived agent is left out of lists and pickers. It still opens, and its experiments can be run again."""
    actor.require(Role.EDITOR, agent.project_id)
    lock(agent)
    if archived != bool(agent.archived_at):
        agent.archived_at = timezone.now() if archived else None
        agent.save(update_fields=["archived_at"])
        record(actor, "agent.archived" if archived else "agent.unarchived", agent)


@transaction.atomic
def publish(
    agent: Agent, content: Any, note: str = "", *, base: int | None = None, actor: Actor
) -> tuple[AgentVersion, bool]:
    """With whether it is new: the same content as the latest version's makes no other.

    `base` is the latest version that the author knew of, so that nobody's work is passed over unseen.
    """
    actor.require(Role.EDITOR, agent.project_id)
    graph = resolved(content, actor.project)
    if len(note) > MAX_NOTE:
        raise ValidationError({"note": f"A note may have {MAX_NOTE:,} characters."})
    lock(agent)
    latest = agent.versions.first()
    agent.drafts.filter(author=actor.user).delete()
    if latest and latest.fingerprint == graph.fingerprint:
        return latest, False
    if latest and base not in (None, latest.number):
        problem = f"{latest.author_name} has published v{latest.number} since you began, and yours would follow it."
        raise ValidationError({"base": problem})
    version = agent.versions.create(
        number=latest.number + 1 if latest else 1,
        note=storable(note.strip())[0],
        content=graph.content,
        fingerprint=graph.fingerprint,
        **authorship(actor),
    )
    record(actor, "agent.version_published", agent, version=version.number)
    return version, True


def resolved(content: Any, project: Project) -> Graph:
    """Providers and services may be given by name. The graph has their ids, which outlast a renaming."""
    graph = read_graph(content)
    providers = {name: str(Provider.find(project, name, "steps").pk) for name in graph.provider_ids}
    services = {name: str(Service.find(project, name, "tools").pk) for name in graph.service_ids}
    return Graph(
        steps=[step.model_copy(update={"provider": providers[step.provider]}) for step in graph.steps],
        tools=[tool.model_copy(update={"service": services.get(tool.service or "")}) for tool in graph.tools],
    )


def lock(agent: Agent) -> None:
    if not Agent.objects.select_for_update(no_key=True).filter(pk=agent.pk).first():
        raise ValidationError(f"“{agent}” has gone with its last draft.")
