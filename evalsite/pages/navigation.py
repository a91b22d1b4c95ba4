from typing import Any, NamedTuple

from django.http import HttpRequest

from accounts.roles import Role


class Section(NamedTuple):
    label: str
    icon: str
    path: str
    role: Role = Role.VIEWER

    def holds(self, path: str) -> bool:
        return path.startswith(self.path) if self.path else not path


SECTIONS = {
    "": [
        Section("Home", "house", ""),
        Section("Experiments", "flask-conical", "experiments/"),
        Section("Datasets", "table-2", "datasets/"),
        Section("Prompts", "message-square-text", "prompts/"),
        Section("Agents", "bot", "agents/"),
        Section("Playground", "square-play", "playground/", Role.EDITOR),
        Section("Reviews", "git-pull-request", "reviews/"),
        Section("Evals", "list-checks", "evals/"),
    ],
    "Production": [
        Section("Traces", "list-tree", "traces/"),
        Section("Grading", "clipboard-check", "grading/"),
        Section("Alerts", "bell", "alerts/"),
    ],
    "Project": [
        Section("Providers", "plug", "providers/"),
        Section("Services", "server", "services/"),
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
            (section, base + section.path, section.holds(request.path.removeprefix(base)))
            for section in sections
            if actor.role.includes(section.role)
        ]
        for heading, sections in SECTIONS.items()
    }
    return {"actor": actor, "navigation": groups}
