from importlib import import_module

from django.apps import AppConfig


class AnalysisConfig(AppConfig):
    name = "analysis"

    def ready(self) -> None:
        import_module("analysis.examining")  # registers its kind of job, and its eraser
        import_module("analysis.actions.merging")  # and this its chore
