"""The large project: a few real runs and real traffic, and then copies of them."""

import time
from concurrent.futures import ThreadPoolExecutor

from django.db import connection

from benchmarks import servers
from benchmarks.large import growing, seeding
from benchmarks.large.copying import unindexed
from datasets.models import Dataset
from evals.models import Eval
from experiments.models import Experiment
from history.models import AuditEntry
from jobs.models import ACTIVE, Job
from monitoring.models import Result
from prompts.models import Prompt
from traces.models import Conversation, Run, Span

TRAFFIC_COPIES = 50


def build(site: servers.Site, rows: int) -> None:
    """For each 100,000 rows: a million cells, a million spans with a result each, and 2,000 experiments."""
    seeding.seed_traffic(site, 10 * rows // TRAFFIC_COPIES)
    _wait_for_jobs()
    with ThreadPoolExecutor(1) as thread, servers.provider() as provider:
        traffic = thread.submit(_grow_traffic)
        seeding.seed_experiments(site, str(provider.base_url), rows)
        _wait_for_jobs()
        growing.grow_experiments(rows // 50, Experiment.objects.get(name="Second try"))
        originals = Prompt.objects.get(), Eval.objects.get(name="tone"), Dataset.objects.get(name="small")
        growing.grow_lists(rows // 500, *originals)
        growing.grow_audit_log(rows // AuditEntry.objects.count())
        traffic.result()
    connection.cursor().execute("VACUUM ANALYZE")


def _grow_traffic() -> None:
    with unindexed(Span, Run, Conversation, Result):
        growing.grow_traffic(TRAFFIC_COPIES - 1, Eval.objects.get(name="tone"))
    connection.close()


def _wait_for_jobs() -> None:
    while Job.objects.filter(status__in=ACTIVE).exists():
        time.sleep(0.2)
