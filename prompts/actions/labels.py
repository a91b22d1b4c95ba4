from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.models import not_found
from accounts.roles import Role
from history.audit import record
from prompts.actions.versions import locked_prompt
from prompts.models import PRODUCTION, Label, Prompt, PromptVersion


@transaction.atomic
def move_label(name: str, version: PromptVersion, *, actor: Actor) -> None:
    """Put a label on this version, taking it off any other."""
    actor.require(Role.EDITOR, version.prompt.project_id)
    _point(_ordinary(name), version, actor, "label.moved", {})


@transaction.atomic
def remove_label(name: str, prompt: Prompt, *, actor: Actor) -> None:
    actor.require(Role.EDITOR, prompt.project_id)
    name = _ordinary(name)
    before = locked_prompt(prompt.name, actor).labelled(name)
    if before is None:
        raise ValidationError({"label": not_found(f"“{prompt}” has no label “{name}”.")})
    prompt.labels.filter(name=name).delete()
    record(actor, "label.removed", prompt, label=name, before={"version": before.number}, after={"version": None})


@transaction.atomic
def move_production(
    version: PromptVersion,
    *,
    replacing: PromptVersion | None,
    actor: Actor,
    action: str = "prompt.promoted",
    **grounds: Any,
) -> None:
    """The only way to move `production`. The promotion review calls it, and its `grounds` go into the audit log.

    `replacing` is what the approver took to be in production, so a stale or second approval is refused.
    """
    actor.require(Role.APPROVER, version.prompt.project_id)
    current = locked_prompt(version.prompt.name, actor).labelled(PRODUCTION)
    if current != replacing:
        raise ValidationError({"version": f"Production has moved meanwhile: it is now {current or 'empty'}."})
    _point(PRODUCTION, version, actor, action, grounds)


def _ordinary(name: str) -> str:
    name = name.strip().lower()
    if name == PRODUCTION:
        raise ValidationError({"label": "Only a promotion moves “production”."})
    try:
        Label._meta.get_field("name").clean(name, None)
    except ValidationError as error:
        raise ValidationError({"label": error}) from error
    return name


def _point(name: str, version: PromptVersion, actor: Actor, action: str, grounds: dict[str, Any]) -> None:
    prompt = locked_prompt(version.prompt.name, actor)
    before = prompt.labelled(name)
    if before == version:
        return
    Label.objects.update_or_create(prompt=prompt, name=name, defaults={"version": version})
    change = {"before": {"version": before and before.number}, "after": {"version": version.number}}
    record(actor, action, prompt, label=name, **change, **grounds)
