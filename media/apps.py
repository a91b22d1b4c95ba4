from importlib import import_module

from django.apps import AppConfig


class MediaConfig(AppConfig):
    name = "media"

    def ready(self) -> None:
        import_module("media.actions")  # registers its chore
