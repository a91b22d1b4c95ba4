import asyncio
import threading
import time
from uuid import uuid4

import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone
from django_q.models import OrmQ
from django_q.signing import SignedPackage
from django_q.tasks import async_task

from jobs import chores, leases
from jobs.broker import ClusterBroker, clear_own_queues
from jobs.cluster import keep
from jobs.models import LEASE, Pump, Unit
from jobs.outages import connecting_as, cut_off_lapsed
from tests.jobs.squares import start
from tests.providers.calling import Job
from tests.support.pumps import eventually


@pytest.fixture(autouse=True)
def no_chores(monkeypatch):
    monkeypatch.setattr(chores, "queue_due", lambda: None)
    monkeypatch.setattr("jobs.broker.Conf.POLL", 0)


def taken(broker):
    tasks = [SignedPackage.loads(payload) for [(_, payload)] in iter(broker.dequeue, [])]
    return [(task["func"], *task["args"]) for task in tasks]


def fall_silent(pump):
    Pump.objects.filter(pk=pump.pk).update(seen_at=timezone.now() - 2 * LEASE)


class Frozen(threading.Thread):
    """Stands still inside a transaction, on a connection that is named after `owner`."""

    def __init__(self, owner, first=Pump.objects.count):
        super().__init__()
        self.first, self.inside, self.woken = first, threading.Event(), threading.Event()
        with connecting_as(owner):
            self.start()
            assert self.inside.wait(30)

    def run(self):
        try:
            with transaction.atomic():
                self.first()
                self.inside.set()
                self.woken.wait(30)
            self.committed = True
        except OperationalError:
            self.committed = False
        connection.close()

    def wake(self):
        self.woken.set()
        self.join()
        return self.committed


def test_a_cluster_takes_its_own_pumps_first_and_never_anothers(db, settings):
    settings.PUMPS = 2
    here, there = uuid4(), uuid4()
    async_task("shared")
    for cluster in (here, there, here):  # a second round queues no more
        keep(cluster, ClusterBroker(cluster))
    assert taken(ClusterBroker(here)) == [*[("jobs.cluster.run_pump", here)] * 2, ("shared",)]
    assert taken(ClusterBroker(there)) == [("jobs.cluster.run_pump", there)] * 2


def test_a_dead_clusters_queue_is_cleared_and_the_shared_one_kept(db):
    dead = uuid4()
    keep(dead, ClusterBroker(dead))
    async_task("shared")
    clear_own_queues()
    assert [task.func() for task in OrmQ.objects.all()] == ["shared"]


def test_a_pump_that_froze_inside_a_transaction_holds_nobody_up(transactional_db, project):
    job, pump, other = start(project, [1, 2]), leases.take_seat(uuid4(), 1), uuid4()
    leases.lease(pump, job, 1)
    fall_silent(pump)
    frozen = Frozen(pump.pk, lambda: leases.lease(pump, job, 1))
    eventually(lambda: keep(other, ClusterBroker(other)) or not Pump.objects.exists(), 10)
    assert (frozen.wake(), Unit.objects.filter(pump=None).count()) == (False, 2)


@pytest.mark.parametrize("silent", [1, 2])
def test_a_clusters_chores_are_cut_off_only_with_its_last_pump(transactional_db, silent):
    cluster = uuid4()
    pumps = [leases.take_seat(cluster, 2) for _ in range(2)]
    chore, second = Frozen(cluster), Frozen(pumps[1].pk)
    for pump in pumps[:silent]:
        fall_silent(pump)
    cut_off_lapsed()
    assert [chore.wake(), second.wake()] == [silent == 1] * 2


def test_no_call_starts_while_the_lease_is_in_doubt(provider, mock):
    job = Job(provider)

    async def ask_then_renew():
        job.context.commons.leased_until = time.monotonic()
        asking = asyncio.create_task(job.ask())
        await asyncio.sleep(0.3)
        sent = len(mock.requests)
        job.context.commons.leased_until += 60
        return sent, (await asking).text

    assert job.run(ask_then_renew()) == (0, "The answer is 5.")
