from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction
from django.utils import timezone

from accounts.actor import Actor
from accounts.roles import Role
from history.audit import authorship, record
from history.storable import storable
from prompts.actions.versions import latest_number, locked_prompt, publish
from prompts.content import Content
from prompts.models import Draft, PromptVersion
from prompts.templating import Message


@transaction.atomic
def save_draft(
    name: str,
    messages: list[Message],
    *,
    actor: Actor,
    note: str = "",
    model: str = "",
    params: dict[str, Any] | None = None,
    base: int | None = None,
) -> Draft:
    """Save this person's draft of the prompt. Each has their own, so nobody's work overwrites another's."""
    actor.require(Role.EDITOR)
    content = Content.checked(messages, model, params)
    prompt = locked_prompt(name, actor)
    latest = latest_number(prompt)
    draft = prompt.drafts.filter(author=actor.user).first() or Draft(prompt=prompt, base=latest, **authorship(actor))
    draft.messages, draft.model, draft.params = content.messages, content.model, content.params
    draft.note, draft.saved_at = storable(note)[0], timezone.now()
    draft.base = draft.base if base is None else min(base, latest)
    draft.clean_fields(exclude=["prompt", "author"])
    draft.save()
    record(actor, "draft.saved", prompt)
    return draft


@transaction.atomic
def publish_draft(draft: Draft, *, actor: Actor) -> PromptVersion:
    _take(draft, actor)
    return publish(
        draft.prompt.name, draft.messages, actor=actor, note=draft.note, model=draft.model, params=draft.params
    )


@transaction.atomic
def discard_draft(draft: Draft, *, actor: Actor) -> None:
    """A prompt that was never published goes with its last draft."""
    prompt = draft.prompt
    actor.require(Role.EDITOR if draft.author == actor.user else Role.ADMIN, prompt.project_id)
    _take(draft, actor)
    record(actor, "draft.discarded", prompt, author=draft.author_name)
    if not prompt.versions.exists() and not prompt.drafts.exists():
        prompt.delete()


def _take(draft: Draft, actor: Actor) -> None:
    actor.require(Role.EDITOR, draft.prompt.project_id)
    locked_prompt(draft.prompt.name, actor)
    deleted, _ = Draft.objects.filter(pk=draft.pk).delete()
    if not deleted:
        raise ValidationError({"draft": "This draft has already been published or discarded."})
