from typing import Any, Protocol

from django.db import models

from history.models import AuditEntry
from history.storable import storable


class Author(Protocol):
    @property
    def project(self) -> Any: ...
    @property
    def user(self) -> Any: ...
    @property
    def name(self) -> str: ...
    @property
    def signature(self) -> str: ...


def record(actor: Author, action: str, target: models.Model, /, **details: Any) -> None:
    """Log an action, named like `dataset.imported`, inside the transaction that carries it out.

    The log can never be erased, so `details` holds no secret and no content of a row.
    """
    AuditEntry.objects.create(
        project=actor.project,
        actor=actor.signature,
        user=actor.user,
        action=action,
        target=str(target),
        target_id=str(target.pk),
        details=storable(details)[0],
    )


def authorship(actor: Author) -> dict[str, Any]:
    """The fields of an `Authored` record that this actor writes."""
    return {"author": actor.user, "author_name": actor.name}
