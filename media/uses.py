"""Which files a project still names. Every text and JSON field of its records is read, so none can be forgotten."""

from collections import deque
from collections.abc import Iterable, Iterator
from typing import Any

from django.apps import apps
from django.db.models import F, ForeignKey, Func, JSONField, Model, Q, QuerySet, TextField, Value

from accounts.models import Project
from media.references import PREFIX

DIGEST = f"{PREFIX}[a-z]+/[a-z0-9]+;([0-9a-f]+)"
# These only quote other records. The first two outlast an erasure, and would keep an erased file for good. The others
# are as many as the spans that they go with.
QUOTING = ("history.AuditEntry", "experiments.Comparison", "traces.Run", "traces.Conversation", "monitoring.Result")


def unused(project_id: int, digests: Iterable[str]) -> set[str]:
    """Those that no record names. It reads no further once all are found."""
    left = set(digests)
    for model, path in places():
        if left:
            left -= named_by(model._default_manager.filter(getattr(model, "MAY_NAME_MEDIA", Q()), **{path: project_id}))
    return left


def named_by(records: QuerySet[Any]) -> set[str]:
    """The digests in these records."""
    text = Func(Value(" "), *_texts_of(records.model), function="concat_ws", output_field=TextField())
    naming = records.order_by().alias(as_text=text).filter(as_text__contains=PREFIX)
    matches = Func(F("as_text"), Value(DIGEST), Value("g"), function="regexp_matches", output_field=TextField())
    return {groups[0] for groups in naming.values_list(matches, flat=True)}


def places() -> Iterator[tuple[type[Model], str]]:
    """Each model that belongs to a project and could hold a reference, with its path to the project."""
    for model in apps.get_models():
        if _texts_of(model) and model._meta.label not in QUOTING and (path := _path_to_project(model)):
            yield model, path


def _texts_of(model: type[Model]) -> list[str]:
    return [field.name for field in model._meta.fields if isinstance(field, TextField | JSONField)]


def _path_to_project(model: type[Model]) -> str | None:
    """The shortest, by keys that cannot be null."""
    reached: deque[tuple[type[Model], list[str]]] = deque([(model, [])])
    seen = {model}
    while reached:
        at, path = reached.popleft()
        if at is Project:
            return "__".join(path)
        for field in at._meta.fields:
            if isinstance(field, ForeignKey) and not field.null and field.related_model not in seen:
                seen.add(field.related_model)
                reached.append((field.related_model, [*path, field.name]))
    return None
