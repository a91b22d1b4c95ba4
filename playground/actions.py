from collections.abc import Mapping, Sequence
from typing import Any

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from experiments.actions.launch import launch
from experiments.models import Experiment
from history.validating import within
from playground.panels import Call, Panel
from prompts.actions import publish
from prompts.models import PromptVersion


def prepare_call(panel: Panel, variables: Mapping[str, Any], *, actor: Actor) -> Call:
    """Nothing is stored, but the call costs money."""
    actor.require(Role.EDITOR, panel.provider.project_id)
    return Call(panel.provider, panel.chat(variables))


def save_panel(panel: Panel, *, actor: Actor) -> PromptVersion:
    """Publish it as its prompt's next version, unless it is a version already."""
    actor.require(Role.EDITOR, panel.provider.project_id)
    if not panel.name:
        raise ValidationError({"name": "Name the prompt, so that it can be saved as a version."})
    content = panel.content
    return panel.saved() or publish(
        panel.name,
        content.messages,
        model=content.model,
        params=content.params,
        note="From the playground",
        actor=actor,
    )


@transaction.atomic
def run_panels(panels: Sequence[Panel], spec: dict[str, Any], *, actor: Actor) -> Experiment:
    """Start an experiment with a column for each panel. If it is refused, no version is published either."""
    columns = []
    for place, panel in enumerate(panels):
        with within(f"columns[{place}]"):
            version = save_panel(panel, actor=actor)
        prompt = {"prompt": str(version.prompt_id), "version": version.number}
        columns.append({"provider": str(panel.provider.pk), "model": panel.content.model} | prompt)
    return launch(spec | {"columns": columns}, actor=actor)
