from importlib import import_module

from django.apps import AppConfig

from history import news


class AlertsConfig(AppConfig):
    name = "alerts"

    def ready(self) -> None:
        news.LISTENERS.append(import_module("alerts.actions.delivering").post)  # the import registers its chore
        import_module("alerts.actions.checking")
