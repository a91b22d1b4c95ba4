"""`evalsite worker`: a django-q2 cluster, and the keeper that sees to it that the cluster runs pumps and chores."""

import gc
import logging
import os
import random
import signal
import time
from contextlib import suppress
from uuid import UUID

import psutil
import uvloop
from django.conf import settings
from django.db import connections
from django_q.cluster import Cluster
from django_q.tasks import async_task

from jobs import chores, leases
from jobs.models import Pump
from jobs.pump import Loop

CLUSTER = "EVALSITE_CLUSTER"
SHIFT_SECONDS = (600, 1200)  # spread, so that pumps do not all retire at once
ROUND_SECONDS = 1

logger = logging.getLogger(__name__)


def run_pump() -> None:
    """The django-q2 task. One that finds every seat taken, as a redelivered one does, ends at once."""
    pump = leases.take_seat(UUID(os.environ[CLUSTER]), settings.PUMPS)
    if pump is None:
        return
    try:
        uvloop.run(Loop(pump, random.uniform(*SHIFT_SECONDS)).run())
    except Exception:
        logger.exception("%s ended early", pump)
    connections.close_all()  # ours may have broken while it lay idle
    leases.dismiss(Pump.objects.filter(pk=pump.pk), died=False)


def run_cluster(name: UUID) -> None:
    """Run until told to stop, or until any of the cluster's processes dies.

    django-q2 would replace that process, but one that is killed can take the lock of the shared task queue with
    it, and leave the rest waiting for ever. So the whole cluster ends, and whoever supervises it starts another.
    """
    os.environ[CLUSTER] = str(name)
    chores.enlist()
    connections.close_all()
    gc.freeze()  # the forks then share these pages, and collections skip them
    cluster = Cluster()
    cluster.start()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    processes = psutil.Process().children(recursive=True)
    stopped = False
    try:
        while all(map(_alive, processes)):
            _keep(name)
            time.sleep(ROUND_SECONDS)
        logger.warning("A worker died. Its cluster ends, to be started afresh.")
    except KeyboardInterrupt:
        stopped = True
    finally:
        for process in {*processes, *psutil.Process().children(recursive=True)}:
            with suppress(psutil.NoSuchProcess):
                process.kill()
    connections.close_all()
    leases.dismiss(Pump.objects.filter(cluster=name), died=not stopped)


def _keep(cluster: UUID) -> None:
    leases.dismiss(Pump.objects.lapsed(), died=True)
    for _ in range(settings.PUMPS - Pump.objects.working().filter(cluster=cluster).count()):
        async_task("jobs.cluster.run_pump")
    chores.queue_due()


def _alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
