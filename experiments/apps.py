from importlib import import_module

from django.apps import AppConfig


class ExperimentsConfig(AppConfig):
    name = "experiments"

    def ready(self) -> None:
        import_module("experiments.actions.erasure")  # registers with datasets; each of the rest, its kind of job
        import_module("experiments.agreement.work")
        import_module("experiments.running.work")
        import_module("experiments.comparison.judging")
        import_module("experiments.actions.parts")  # and this its chore
