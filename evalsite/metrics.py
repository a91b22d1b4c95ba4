"""GET /metrics, for Prometheus. Every figure is read from the database, so any web process gives the same.

They come from running totals, and never from a count of cells, results or spans.
"""

from collections.abc import Iterator
from importlib.metadata import version
from typing import NamedTuple

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.utils.crypto import constant_time_compare
from django.views.decorators.csrf import csrf_exempt
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, Metric, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from accounts.actor import Actor
from accounts.roles import Role
from jobs.models import LEASE


class Gauge(NamedTuple):
    """Its query gives its labels, by name, and then its value. That of a project's gauge reads `projects`."""

    name: str
    meaning: str
    query: str


JOBS = "jobs_job AS job JOIN projects USING (project_id)"
ACTIVE = "status IN ('pending', 'running')"
LIVE = "analysis_tally JOIN evals_eval ON evals_eval.id = eval_id JOIN projects USING (project_id)"
REVISIONS = (
    "experiments_experiment AS experiment JOIN projects USING (project_id) JOIN experiments_revision AS revision"
)

OF_A_PROJECT = [
    Gauge("jobs", "Jobs, such as runs.", f"SELECT project, kind, status, count(*) FROM {JOBS} GROUP BY 1, 2, 3"),
    Gauge(
        "units_waiting",
        "Cells and other units that are still to do.",
        f"""SELECT project, kind, sum(CASE WHEN standing THEN
                (SELECT count(*) FROM jobs_unit WHERE job_id = job.id AND pump_id IS NULL) ELSE total - done END)
            FROM {JOBS} WHERE {ACTIVE} GROUP BY 1, 2""",
    ),
    Gauge("units_done", "Units that are done.", f"SELECT project, kind, sum(done) FROM {JOBS} GROUP BY 1, 2"),
    Gauge(
        "oldest_job_seconds",
        "The age of the oldest job that has not ended, leaving out live scoring.",
        f"""SELECT project, extract(epoch FROM now() - min(created_at))
            FROM {JOBS} WHERE {ACTIVE} AND NOT standing GROUP BY 1""",
    ),
    Gauge(
        "cells",
        "Cells in experiments' latest revisions.",
        f"""SELECT project, status, sum(cells) FROM {REVISIONS} ON revision.id = latest_id,
                json_each(tallies) AS tally,
                json_to_record(tally.value) AS counts (passed int, failed int, errored int, unscored int),
                LATERAL (VALUES ('passed', passed), ('failed', failed), ('errored', errored), ('unscored', unscored))
                    AS statuses (status, cells)
            GROUP BY 1, 2""",
    ),
    Gauge("live_results", "Results of live evals.", f"SELECT project, verdict, sum(results) FROM {LIVE} GROUP BY 1, 2"),
    Gauge(
        "spent_dollars",
        "The cost of the model calls whose price is known.",
        f"""SELECT project, 'experiments' AS source, sum(spent) FROM {REVISIONS} ON experiment_id = experiment.id
            GROUP BY 1 UNION ALL SELECT project, 'live', sum(cost) FROM {LIVE} GROUP BY 1""",
    ),
    Gauge(
        "alert_deliveries",
        "Messages to alert channels.",
        """SELECT project, status, count(*) FROM alerts_delivery JOIN alerts_channel AS channel
            ON channel.id = channel_id JOIN projects USING (project_id) GROUP BY 1, 2""",
    ),
]

WORKING = f"jobs_pump WHERE NOT retiring AND seen_at > now() - interval '{LEASE.seconds} seconds'"

OF_THE_INSTANCE = [
    Gauge("workers", "Worker processes that are taking work.", f"SELECT count(DISTINCT cluster) FROM {WORKING}"),
    Gauge("pumps", "Their pumps.", f"SELECT count(*) FROM {WORKING}"),
    Gauge("tasks_queued", "Imports and chores that wait or run.", "SELECT count(*) FROM django_q_ormq"),
    Gauge("database_bytes", "The size of the database.", "SELECT pg_database_size(current_database())"),
    Gauge(
        "database_connections",
        "Connections to the PostgreSQL server.",
        "SELECT sum(numbackends) FROM pg_stat_database",
    ),
    Gauge("database_connections_max", "How many it allows.", "SELECT current_setting('max_connections')"),
    Gauge("media_bytes", "The size of all media.", "SELECT coalesce(sum(size), 0) FROM media_mediafile"),
]


class Figures(Collector):
    def __init__(self, project_id: int | None) -> None:
        self.project_id = project_id

    def collect(self) -> Iterator[Metric]:
        projects = "SELECT id AS project_id, slug AS project FROM accounts_project WHERE id = coalesce(%s, id)"
        with connection.cursor() as cursor:
            for gauge in OF_A_PROJECT if self.project_id else OF_A_PROJECT + OF_THE_INSTANCE:
                cursor.execute(f"WITH projects AS ({projects}) {gauge.query}", [self.project_id])
                labels = [column.name for column in cursor.description[:-1]]
                family = GaugeMetricFamily(f"evalsite_{gauge.name}", gauge.meaning, labels=labels)
                for *values, figure in cursor.fetchall():
                    family.add_metric(values, float(figure))
                yield family
        build = GaugeMetricFamily(
            "evalsite_build_info", "The version of the process that answered.", labels=["version"]
        )
        build.add_metric([version("evalsite")], 1)
        yield build


@csrf_exempt
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    """An admin's key shows its project. The instance has a token of its own, as no key reaches past its project."""
    scheme, _, secret = request.headers.get("Authorization", "").partition(" ")
    secret = secret.strip() if scheme.lower() == "bearer" else ""
    project_id = None
    if not (secret and constant_time_compare(secret, settings.METRICS_TOKEN)):
        actor = Actor.for_key(secret)
        if actor is None:
            detail = "Send an admin's API key, or EVALSITE_METRICS_TOKEN, in the header `Authorization: Bearer KEY`."
            return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})
        if actor.is_application or not actor.role.includes(Role.ADMIN):
            return JsonResponse({"detail": "Metrics need an admin's key."}, status=403)
        project_id = actor.project.pk
    registry = CollectorRegistry()
    registry.register(Figures(project_id))
    return HttpResponse(generate_latest(registry), CONTENT_TYPE_PLAIN_0_0_4)
