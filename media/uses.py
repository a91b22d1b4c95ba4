"""Which files a project still names. Every text and JSON field of its records is read, so none can be forgotten."""

from collections import deque
from collections.abc import Collection, Iterator

from django.apps import apps
from django.db.models import F, ForeignKey, Func, JSONField, Model, TextField, Value

from accounts.models import Project
from media.references import PREFIX

DIGEST = f"{PREFIX}[a-z]+/[a-z0-9]+;([0-9a-f]+)"
# These only quote other records, and an erasure leaves them as they are, so they would keep an erased file for good.
QUOTING = ("history.AuditEntry", "experiments.Comparison")


def digests_in_use(project_id: int, only: Collection[str] = ()) -> set[str]:
    """`only` has the labels of the models to read, in place of all."""
    digests: set[str] = set()
    for model, path, fields in places():
        if only and model._meta.label not in only:
            continue
        records = model._default_manager.filter(**{path: project_id}).order_by()
        text = Func(Value(" "), *fields, function="concat_ws", output_field=TextField())
        naming = records.alias(as_text=text).filter(as_text__contains=PREFIX)
        matches = Func(F("as_text"), Value(DIGEST), Value("g"), function="regexp_matches", output_field=TextField())
        digests.update(groups[0] for groups in naming.values_list(matches, flat=True))
    return digests


def places() -> Iterator[tuple[type[Model], str, list[str]]]:
    """Each model that belongs to a project, with its path to that and the fields that could hold a reference."""
    for model in apps.get_models():
        fields = [field.name for field in model._meta.fields if isinstance(field, TextField | JSONField)]
        if fields and model._meta.label not in QUOTING and (path := _path_to_project(model)):
            yield model, path, fields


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
