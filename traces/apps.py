from importlib import import_module

from django.apps import AppConfig


class TracesConfig(AppConfig):
    name = "traces"

    def ready(self) -> None:
        import_module("traces.actions.upkeep")  # registers its chores
