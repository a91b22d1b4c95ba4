from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts.actor import Actor
from accounts.roles import Role
from agents.actions.versions import lock, resolved
from agents.models import Agent, Draft
from history.audit import authorship, record


@transaction.atomic
def save_draft(agent: Agent, content: Any, *, base: int | None = None, actor: Actor) -> Draft:
    """Save this person's draft. Each has their own, so nobody's work overwrites another's."""
    actor.require(Role.EDITOR, agent.project_id)
    graph = resolved(content, actor.project)
    lock(agent)
    latest = agent.versions.count()
    draft = agent.drafts.filter(author=actor.user).first() or Draft(agent=agent, base=latest, **authorship(actor))
    draft.content, draft.saved_at = graph.content, timezone.now()
    draft.base = draft.base if base is None else min(base, latest)
    draft.save()
    record(actor, "agent.draft_saved", agent)
    return draft


@transaction.atomic
def discard_draft(agent: Agent, *, actor: Actor) -> None:
    """This person's. An agent that was never published goes with its last draft."""
    actor.require(Role.EDITOR, agent.project_id)
    lock(agent)
    if agent.drafts.filter(author=actor.user).delete()[0]:
        record(actor, "agent.draft_discarded", agent)
        if not agent.versions.exists() and not agent.drafts.exists():
            Agent.objects.filter(pk=agent.pk).delete()
