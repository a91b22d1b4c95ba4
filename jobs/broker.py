"""django-q2's queue in PostgreSQL, with a second queue for the tasks that only one cluster may take."""

import time
from contextlib import suppress
from uuid import UUID

from django.db import connection
from django_q.brokers.orm import ORM
from django_q.conf import Conf
from django_q.models import OrmQ

from jobs.outages import DATABASE_LOST

TAKE = """
    DELETE FROM django_q_ormq WHERE id = (
        SELECT id FROM django_q_ormq WHERE key IN (%(own)s, %(shared)s)
        ORDER BY key = %(own)s DESC, id LIMIT 1 FOR UPDATE SKIP LOCKED
    ) RETURNING payload
"""


class ClusterBroker(ORM):  # type: ignore[misc]
    """Adds to the cluster's own queue, and takes from that and then from the one that all clusters share.

    A task is deleted as it is taken. Whoever queues one queues it again if it is lost, long before django-q2 would.
    """

    def __init__(self, cluster: UUID) -> None:
        super().__init__(f"{Conf.CLUSTER_NAME} {cluster}")

    def dequeue(self) -> list[tuple[None, str]]:
        with suppress(*DATABASE_LOST), connection.cursor() as cursor:
            cursor.execute(TAKE, {"own": self.list_key, "shared": Conf.CLUSTER_NAME})
            if taken := cursor.fetchone():
                return [(None, taken[0])]
        if connection.errors_occurred:
            connection.close()
        time.sleep(Conf.POLL)
        return []


def clear_own_queues() -> None:
    """Of what dead clusters left. The keeper of a living one queues its pumps again within a second."""
    OrmQ.objects.filter(key__startswith=f"{Conf.CLUSTER_NAME} ").delete()
