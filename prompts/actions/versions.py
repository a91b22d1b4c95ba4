from typing import Any

from django.db import transaction
from django.db.models import Max

from accounts.actor import Actor
from accounts.roles import Role
from history.audit import authorship, record
from history.storable import storable
from prompts.content import Content
from prompts.models import Prompt, PromptVersion
from prompts.templating import Message


@transaction.atomic
def publish(
    name: str,
    messages: list[Message],
    *,
    actor: Actor,
    note: str = "",
    model: str = "",
    params: dict[str, Any] | None = None,
) -> PromptVersion:
    """Write the next version of the prompt with this name, which is made if missing."""
    actor.require(Role.EDITOR)
    content = Content.checked(messages, model, params)
    prompt = locked_prompt(name, actor)
    before = latest_number(prompt)
    version = PromptVersion(
        prompt=prompt,
        number=before + 1,
        note=storable(note)[0],
        fingerprint=content.hash,
        messages=content.messages,
        model=content.model,
        params=content.params,
        **authorship(actor),
    )
    version.clean_fields(exclude=["prompt", "author"])
    version.save()
    flag = {"replaced_characters": True} if content.replaced_characters else {}
    record(
        actor,
        "prompt.published",
        prompt,
        before={"version": before or None},
        after={"version": version.number},
        version_hash=version.version_hash,
        note=version.note,
        **flag,
    )
    return version


def restore(version: PromptVersion, *, actor: Actor) -> PromptVersion:
    """History is never rewound: the old wording becomes the next version, with the same hash."""
    actor.require(Role.EDITOR, version.prompt.project_id)
    note = f"Restored from v{version.number}"
    return publish(
        version.prompt.name, version.messages, actor=actor, note=note, model=version.model, params=version.params
    )


def locked_prompt(name: str, actor: Actor) -> Prompt:
    """The prompt with this name, made if missing, and held until the transaction ends."""
    wanted = Prompt(project=actor.project, name=storable(name)[0].strip())
    wanted.clean_fields(exclude=["project"])
    prompt, _ = Prompt.objects.select_for_update(no_key=True).get_or_create(project=actor.project, name=wanted.name)
    prompt.project = actor.project
    return prompt


def latest_number(prompt: Prompt) -> int:
    return prompt.versions.aggregate(latest=Max("number"))["latest"] or 0
