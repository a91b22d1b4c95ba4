from typing import Any

from django.db import transaction
from pydantic import Field

from accounts.actor import Actor
from accounts.roles import Role
from datasets.models import Dataset
from experiments.spec import Label, Number
from history.audit import record
from history.validating import Shape
from promotions.models import Policy


class Rules(Shape):
    second_person: bool = False
    dataset: Label = ""
    min_rows: Number | None = None
    min_pass_rate: float | None = Field(default=None, ge=0, le=1)


@transaction.atomic
def set_policy(data: Any, *, actor: Actor) -> Policy:
    """Replace the whole policy: a rule that is left out is off."""
    actor.require(Role.ADMIN)
    rules = Rules.read(data)
    policy, _ = Policy.objects.select_for_update().get_or_create(project=actor.project)
    before = policy.as_json()
    policy.second_person, policy.min_rows, policy.min_pass_rate = (
        rules.second_person,
        rules.min_rows,
        rules.min_pass_rate,
    )
    policy.dataset = Dataset.find(actor.project, rules.dataset, "dataset") if rules.dataset else None
    policy.save()
    if policy.as_json() != before:
        record(actor, "policy.changed", policy, before=before, after=policy.as_json())
    return policy
