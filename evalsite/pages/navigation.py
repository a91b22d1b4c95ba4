from typing import Any, NamedTuple

from django.http import HttpRequest

from accounts.roles import Role


class Section(NamedTuple):
    label: str
    icon: str
    path: str
    role: Role = Role.VIEWER


SECTIONS = {
    "": [
        Section("Experiments", "flask-conical", "experiments/"),
        Section("Datasets", "table-2", "datasets/"),
        Section("Prompts", "message-square-text", "prompts/"),
        Section("Evals", "list-checks", "evals/"),
    ],
    "Project": [
        Section("Providers", "plug", "providers/"),
        Section("People", "users", "people/"),
        Section("API keys", "key-round", "keys/"),
        Section("Audit log", "scroll-text", "audit/"),
    ],
}


def navigation(request: HttpRequest) -> dict[str, Any]:
    """A context processor: the actor, and the sidebar's links."""
    actor = getattr(request, "actor", None)
    if actor is None:
        return {}
    base = actor.project.get_absolute_url()
    groups = {
        heading: [
            (section, base + section.path, request.path.startswith(base + section.path))
            for section in sections
            if actor.role.includes(section.role)
        ]
        for heading, sections in SECTIONS.items()
    }
    return {"actor": actor, "navigation": groups}
