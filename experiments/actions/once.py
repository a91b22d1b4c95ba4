import hashlib
import json
from typing import Any, Protocol

from django.core.exceptions import ValidationError
from django.db import transaction

from accounts.actor import Actor
from accounts.roles import Role
from experiments.models import Experiment, Receipt

HEADER = "Idempotency-Key"
MAX_KEY = 200


class Maker(Protocol):
    def __call__(self, data: Any, *, actor: Actor) -> Experiment: ...


@transaction.atomic
def once(make: Maker, data: Any, key: str | None, *, actor: Actor) -> Experiment:
    """Make the experiment, unless a request with this key has. A refused request leaves its key unused."""
    if key is None:
        return make(data, actor=actor)
    actor.require(Role.EDITOR)
    if not (0 < len(key) <= MAX_KEY and key.isprintable()):
        raise ValidationError({HEADER: f"A key is 1 to {MAX_KEY} printable characters."})
    digest = hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()
    # Of two at once, the second waits here, on the unique index, until the first has committed or given up.
    receipt, new = Receipt.objects.get_or_create(project=actor.project, key=key, defaults={"digest": digest})
    if new:
        receipt.experiment = make(data, actor=actor)
        receipt.save(update_fields=["experiment"])
    if receipt.digest != digest:
        raise ValidationError({HEADER: "This key was used for a different request."})
    if receipt.experiment is None:
        raise ValidationError({HEADER: "The experiment that this key made has been deleted."})
    return receipt.experiment
