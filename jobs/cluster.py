"""`evalsite worker`: a django-q2 cluster, and the keeper that sees to it that the cluster runs pumps and chores."""

import asyncio
import gc
import logging
import random
import signal
import sys
import time
from contextlib import suppress
from importlib import import_module
from uuid import UUID

import psutil
import uvloop
from django.conf import settings
from django.db import connections
from django_q.cluster import Cluster
from django_q.tasks import async_task

from jobs import chores, leases
from jobs.broker import ClusterBroker, clear_own_queues
from jobs.capacity import allow_many_sockets
from jobs.models import Pump
from jobs.outages import DATABASE_LOST, await_database, connecting_as, cut_off_lapsed
from jobs.pump import LeaseLostError, Loop

SHIFT_SECONDS = (600, 1200)  # spread, so that pumps do not all retire at once
ROUND_SECONDS = 1
# At Python's 700, looking through the calls in flight, and finding nothing, takes an eighth of a pump's time.
GARBAGE_OBJECTS, GARBAGE_SECONDS = 50_000, 5

logger = logging.getLogger(__name__)


def run_pump(cluster: UUID) -> None:
    """The django-q2 task. One that finds every seat taken ends at once."""
    try:
        pump = leases.take_seat(cluster, settings.PUMPS)
    except DATABASE_LOST:
        return
    if pump is None:
        return
    sys.setswitchinterval(0.001)  # a batch's thread waits this long for the busy loop after each query
    try:
        with connecting_as(pump.pk):
            uvloop.run(_work_a_shift(pump))
    except* (LeaseLostError, *DATABASE_LOST) as errors:
        logger.warning("%s ended early, and another will carry on: %s", pump, errors.exceptions[0])
    except* Exception:
        logger.exception("%s ended early", pump)
    await_database()
    with suppress(*DATABASE_LOST):  # then its lease lapses
        leases.dismiss(Pump.objects.filter(pk=pump.pk), died=False)


async def _work_a_shift(pump: Pump) -> None:
    gc.set_threshold(GARBAGE_OBJECTS)
    _collect_garbage()
    await Loop(pump, random.uniform(*SHIFT_SECONDS)).run()


def _collect_garbage() -> None:
    """By the clock too, as a few objects can hold a large reply."""
    gc.collect()
    asyncio.get_running_loop().call_later(GARBAGE_SECONDS, _collect_garbage)


def run_cluster(name: UUID) -> None:
    """Run until told to stop, or until any of the cluster's processes dies. It waits for a database that is lost.

    django-q2 would replace that process, but one that is killed can take the lock of the shared task queue with
    it, and leave the rest waiting for ever. So the whole cluster ends, and whoever supervises it starts another.
    """
    await_database()
    broker = ClusterBroker(name)
    clear_own_queues()
    chores.enlist()
    connections.close_all()
    allow_many_sockets()
    import_module(settings.ROOT_URLCONF)  # for links in messages, or each pump would stop to import it in its first run
    gc.freeze()  # the forks then share these pages, and collections skip them
    with connecting_as(name):
        Cluster(broker).start()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, signal.default_int_handler)
        processes = psutil.Process().children(recursive=True)
        stopped = False
        try:
            while all(map(_alive, processes)):
                keep(name, broker)
                time.sleep(ROUND_SECONDS)
            logger.warning("A worker died. Its cluster ends, to be started afresh.")
        except KeyboardInterrupt:
            stopped = True
        finally:
            for process in {*processes, *psutil.Process().children(recursive=True)}:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
    connections.close_all()
    with suppress(*DATABASE_LOST):
        leases.dismiss(Pump.objects.filter(cluster=name), died=not stopped)


def keep(cluster: UUID, broker: ClusterBroker) -> None:
    try:
        if Pump.objects.lapsed().exists():
            cut_off_lapsed()
            leases.dismiss(Pump.objects.lapsed(), died=True)
        if free_seats := settings.PUMPS - Pump.objects.working().filter(cluster=cluster).count():
            for _ in range(free_seats - broker.queue_size()):
                async_task("jobs.cluster.run_pump", cluster, broker=broker)
        chores.queue_due()
    except DATABASE_LOST as error:
        logger.warning("The worker is waiting for the database: %s", error)
        await_database()


def _alive(process: psutil.Process) -> bool:
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
