from uuid import uuid4

import pytest
from django.db import connection
from django.utils import timezone

from jobs import actions, leases
from jobs.models import LEASE, Pump, Share, Unit
from jobs.serving import MAX_LAPSES
from tests.jobs.squares import BROKEN, Squares, start, stored
from tests.support.pumps import ended, eventually


@pytest.fixture(autouse=True)
def fresh():
    Squares.held.clear()
    Squares.started.clear()


def squares(numbers):
    return sorted((number * number for number in numbers), key=str)


def let_lapse(pump):
    Pump.objects.filter(pk=pump.pk).update(seen_at=timezone.now() - 2 * LEASE)
    leases.dismiss(Pump.objects.lapsed(), died=True)


def test_several_pumps_do_each_unit_once_and_one_ends_the_job(project, start_pump):
    for _ in range(3):
        start_pump()
    numbers = range(200, 3200)
    job = ended(start(project, numbers))
    assert (job.status, job.done, job.total) == ("completed", 3000, 3000)
    assert stored(job) == squares(numbers)
    assert (len(Squares.started), len(stored(job, "finish"))) == (3000, 1)
    eventually(lambda: not Share.objects.exists())


def test_a_job_with_no_units_completes(project, pump):
    assert ended(start(project, [])).status == "completed"


def test_a_dead_pumps_units_are_taken_up_again(project, start_pump):
    Squares.held.set()
    doomed, job = start_pump(), start(project, range(10))
    eventually(lambda: len(Squares.started) == 4)
    doomed.kill()
    Squares.held.clear()
    start_pump()
    let_lapse(doomed.pump)
    assert stored(ended(job)) == squares(range(10))


def test_a_pump_that_lapsed_stores_nothing_when_it_wakes(project):
    job = start(project, [2])
    frozen, successor = leases.take_seat(uuid4(), 1), leases.take_seat(uuid4(), 1)
    (lease,) = leases.lease(frozen, job, 1)
    let_lapse(frozen)
    assert leases.lease(frozen, job, 1) == []
    assert leases.lease(successor, job, 1) == [lease._replace(lapses=1)]
    leases.deliver(frozen, job, Squares(job, None), {lease.unit: "late"}, "")
    for _ in range(2):
        leases.deliver(successor, job, Squares(job, None), {lease.unit: 4}, "")
    job.refresh_from_db()
    assert (stored(job), job.done, leases.renew(frozen)) == ([4], 1, False)


def test_a_pump_that_lapsed_cannot_hand_back_what_its_successor_holds(project):
    job = start(project, [2])
    frozen, successor = leases.take_seat(uuid4(), 1), leases.take_seat(uuid4(), 1)
    (lease,) = leases.lease(frozen, job, 1)
    let_lapse(frozen)
    leases.lease(successor, job, 1)
    leases.hand_back(frozen, [lease.unit])
    assert Unit.objects.get().pump == successor


def test_a_unit_that_keeps_killing_workers_is_given_up(project, start_pump):
    job = start(project, [2])
    Unit.objects.update(lapses=MAX_LAPSES)
    start_pump()
    assert stored(ended(job)) == [f"{MAX_LAPSES} workers died while they had this."]


def test_a_fault_in_one_unit_spares_the_others(project, pump):
    job = ended(start(project, [2, -BROKEN]))
    assert job.status == "completed"
    assert stored(job) == [4, "Evalsite met an unexpected ZeroDivisionError. The server's log has the details."]


def test_a_statement_that_the_database_will_always_refuse_fails_its_job_and_not_the_pump(project, pump, monkeypatch):
    monkeypatch.setattr(Squares, "store", lambda *_: connection.cursor().execute(f"SELECT {'1, ' * 2000} 1"))
    assert "OperationalError" in ended(start(project, [2])).error
    assert pump.thread.is_alive()


def test_a_fault_in_one_job_spares_the_others(project, pump):
    assert ended(start(project, [BROKEN**2])).status == "failed"
    assert ended(start(project, [2])).status == "completed"
    assert not Unit.objects.exists()


@pytest.mark.parametrize(("interrupt", "outcomes"), [(True, ["Enough"] * 4), (False, [0, 1, 4, 9])])
def test_stopping_starts_nothing_more(project, pump, interrupt, outcomes):
    Squares.held.set()
    job = start(project, range(100))
    eventually(lambda: len(Squares.started) == 4)
    actions.stop(job, "Enough", interrupt=interrupt)
    eventually(lambda: Unit.objects.exclude(pump=None).count() <= 4)
    Squares.held.clear()
    assert (ended(job).status, stored(job), Unit.objects.count()) == ("stopped", outcomes, 0)


def test_a_retiring_pump_stores_what_it_started_and_leaves_the_rest(project, start_pump):
    Squares.held.set()
    retiring, job = start_pump(), start(project, range(20))
    eventually(lambda: len(Squares.started) == 4)
    retiring.events.call_soon_threadsafe(retiring.loop.retire)
    eventually(lambda: Unit.objects.exclude(pump=None).count() == 4)
    Squares.held.clear()
    retiring.thread.join(30)
    assert (retiring.task.result(), stored(job)) == (None, [0, 1, 4, 9])
    leases.dismiss(Pump.objects.all(), died=False)
    start_pump()
    assert (stored(ended(job)), len(Squares.started)) == (squares(range(20)), 20)


def test_a_cluster_has_only_so_many_seats(db):
    cluster = uuid4()
    assert [leases.take_seat(cluster, 2) is None for _ in range(3)] == [False, False, True]
