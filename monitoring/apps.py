from importlib import import_module

from django.apps import AppConfig


class MonitoringConfig(AppConfig):
    name = "monitoring"

    def ready(self) -> None:
        from evals.actions import AFTER_PRODUCTION
        from monitoring.actions.watching import follow_production, require_unused
        from monitoring.running.listener import LiveScoring
        from providers.actions import BEFORE_DELETING
        from traces.listeners import LISTENERS

        LISTENERS.append(LiveScoring())
        AFTER_PRODUCTION.append(follow_production)
        BEFORE_DELETING.append(require_unused)
        import_module("monitoring.running.work")  # registers its kind of job
        import_module("monitoring.running.retrying")  # and this its chores
