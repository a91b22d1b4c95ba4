from datetime import timedelta

import pytest
from django.utils import timezone
from django_q.models import OrmQ

from jobs import chores
from jobs.models import Chore


@pytest.fixture
def register(db, monkeypatch):
    monkeypatch.setattr(chores, "CHORES", {})

    def register(step):
        chores.chore(every=timedelta(hours=1))(step)
        chores.enlist()
        return Chore.objects.get().name

    return register


def next_in():
    return Chore.objects.get().due_at - timezone.now()


def test_of_two_keepers_one_queues_a_chore(register):
    register(lambda: None)
    chores.queue_due()
    chores.queue_due()
    assert OrmQ.objects.count() == 1


def test_a_chore_goes_on_while_there_is_more(register):
    answers = [False, True, True]
    chores.do(register(lambda: answers.pop()))
    assert answers == []
    assert next_in() > timedelta(minutes=59)


def test_a_long_chore_gives_way_and_is_due_again(register, monkeypatch):
    monkeypatch.setattr(chores, "TURN_SECONDS", 0)
    chores.do(register(lambda: True))
    assert next_in() <= timedelta(0)


def test_a_broken_chore_is_logged_and_keeps_its_pace(register, caplog):
    chores.do(register(lambda: 1 / 0))
    assert "ZeroDivisionError" in caplog.text
    assert next_in() > timedelta(minutes=59)


@pytest.mark.parametrize(("condition", "queued"), [("1 = 1", 1), ("1 = 2", 0)])
def test_a_chore_is_queued_only_if_its_condition_holds(db, monkeypatch, condition, queued):
    monkeypatch.setattr(chores, "CHORES", {})
    chores.chore(every=timedelta(hours=1), only_if=condition)(lambda: None)
    chores.enlist()
    chores.queue_due()
    assert OrmQ.objects.count() == queued
