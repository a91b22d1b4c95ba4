"""A long list of outputs arrives in parts. They are only kept here: the ingest that takes them checks and audits."""

import json
from collections.abc import Iterator
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.core.exceptions import ValidationError
from django.db.models import Max, QuerySet
from django.utils import timezone

from accounts.actor import Actor
from accounts.roles import Role
from experiments.models import OutputPart
from experiments.outputs import Upload, require_list
from experiments.spec import MAX_CELLS
from jobs.chores import chore

ABANDONED_AFTER = timedelta(hours=24)


def put_part(upload: UUID, start: int, data: Any, *, actor: Actor) -> int:
    """Keep the outputs from index `start` on, in place of any part that started there. Returns their number."""
    actor.require(Role.EDITOR)
    outputs = require_list(data.get("outputs") if isinstance(data, dict) else None)
    if start + len(outputs) > MAX_CELLS:
        raise ValidationError({"outputs": f"An upload may hold {MAX_CELLS:,} outputs."})
    part = OutputPart(
        project=actor.project, upload=upload, start=start, count=len(outputs), content=json.dumps(outputs)
    )
    OutputPart.objects.bulk_create(
        [part],
        update_conflicts=True,
        unique_fields=["project", "upload", "start"],
        update_fields=["count", "content", "received_at"],
    )
    return part.count


def discard(upload: UUID, *, actor: Actor) -> None:
    actor.require(Role.EDITOR)
    _parts(upload, actor).delete()


def take(upload: Upload, *, actor: Actor) -> Iterator[Any]:
    """The whole list, with one part in memory at a time. Inside a transaction: it deletes the parts at the end."""
    parts = _parts(upload.id, actor)
    places = list(parts.select_for_update().order_by("start").values_list("start", "count"))
    reached = 0
    for start, count in [*places, (upload.count, 0)]:
        if start > reached:
            raise ValidationError({"upload": f"Outputs {reached} to {start - 1} have not been uploaded."})
        if start < reached:
            cause = f"Two parts hold outputs[{start}]." if count else f"It holds {reached} outputs, not {start}."
            raise ValidationError({"upload": cause})
        reached += count
    for start, _ in places:
        yield from json.loads(parts.values_list("content", flat=True).get(start=start))
    parts.delete()


@chore(every=timedelta(hours=1))
def clear_abandoned() -> bool:
    uploads = OutputPart.objects.values("project", "upload").annotate(last=Max("received_at"))
    abandoned = uploads.filter(last__lt=timezone.now() - ABANDONED_AFTER).order_by("last").first()
    if abandoned:
        OutputPart.objects.filter(project=abandoned["project"], upload=abandoned["upload"]).delete()
    return abandoned is not None


def _parts(upload: UUID, actor: Actor) -> QuerySet[OutputPart]:
    return OutputPart.objects.filter(project=actor.project, upload=upload)
