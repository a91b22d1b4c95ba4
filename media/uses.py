"""Where references are kept. A file that none of these places names is removed, so each must be declared."""

from django.db.models import F, Func, Model, TextField, Value
from django.db.models.functions import Cast

from media.references import PREFIX

DIGEST = f"{PREFIX}[a-z]+/[a-z0-9]+;([0-9a-f]+)"

PLACES: list[tuple[type[Model], str, str]] = []


def holds_references(model: type[Model], project_path: str, *fields: str) -> None:
    """Call it in a module that is imported at start-up. The fields are text or JSON."""
    PLACES.extend((model, project_path, field) for field in fields)


def digests_in_use(project_id: int) -> set[str]:
    digests: set[str] = set()
    for model, project_path, field in PLACES:
        records = model._default_manager.filter(**{project_path: project_id}).order_by()
        naming = records.alias(as_text=Cast(field, TextField())).filter(as_text__contains=PREFIX)
        matches = Func(F("as_text"), Value(DIGEST), Value("g"), function="regexp_matches", output_field=TextField())
        digests.update(groups[0] for groups in naming.values_list(matches, flat=True))
    return digests
