"""Work that is done every so often, by one worker of all the clusters."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta
from typing import TypeVar

from django.db import connection
from django.db.models.functions import Now
from django_q.tasks import async_task

from jobs.models import Chore
from jobs.outages import DATABASE_LOST, will_pass

TURN_SECONDS = 3
LOST_AFTER = timedelta(seconds=20)

Step = TypeVar("Step", bound=Callable[[], bool | None])

CHORES: dict[str, tuple[Callable[[], bool | None], timedelta, str]] = {}

logger = logging.getLogger(__name__)


def chore(every: timedelta, only_if: str = "true") -> Callable[[Step], Step]:
    """Register a function, in a module that is imported at start-up.

    It does one short batch, and returns True if there may be more. It never runs twice at once.
    `only_if` is a condition in SQL. Asking it costs an idle instance far less than a task that finds nothing to do.
    """

    def register(step: Step) -> Step:
        CHORES[f"{step.__module__}.{step.__name__}"] = step, every, only_if
        return step

    return register


def enlist() -> None:
    Chore.objects.bulk_create([Chore(name=name) for name in CHORES], ignore_conflicts=True)


def queue_due() -> None:
    """Of several keepers that find a chore due, one queues it. If its task is lost, it falls due again."""
    wanted = " OR ".join(f"(name = %s AND ({only_if}))" for *_, only_if in CHORES.values())
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT name FROM jobs_chore WHERE due_at <= clock_timestamp() AND ({wanted})", list(CHORES))
        names = [name for (name,) in cursor.fetchall()]
    for name in names:
        if Chore.objects.filter(name=name, due_at__lte=Now()).update(due_at=Now() + LOST_AFTER):
            async_task("jobs.chores.do", name)


def do(name: str) -> None:
    """The django-q2 task. A chore with more to do after its turn goes to the back of the queue."""
    try:
        _take_turn(name)
    except DATABASE_LOST as error:
        logger.warning("The chore %s lost the database, and will be tried again: %s", name, error)


def _take_turn(name: str) -> None:
    if not _lock("pg_try_advisory_lock", name):
        return
    step, pause, _ = CHORES[name]
    turn_ends = time.monotonic() + TURN_SECONDS
    try:
        while step():
            if time.monotonic() > turn_ends:
                pause = timedelta(0)
                break
    except Exception as error:
        if will_pass(error):
            raise
        logger.exception("The chore %s broke", name)
    finally:
        _lock("pg_advisory_unlock", name)
    Chore.objects.filter(name=name).update(due_at=Now() + pause)


def _lock(function: str, name: str) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT {function}(hashtextextended(%s, 0))", [f"chore {name}"])
        return bool(cursor.fetchone()[0])
