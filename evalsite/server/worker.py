"""`evalsite worker`: one cluster of workers, started afresh whenever it ends, once the database is there."""

import logging
import time

from evalsite.server.children import Child, ignore_signals, until_stopped
from evalsite.server.database import await_shared_database

logger = logging.getLogger(__name__)


def run_worker() -> None:
    cluster = Child("worker")
    with until_stopped() as stack:
        stack.callback(cluster.stop)
        stack.callback(ignore_signals)
        while True:
            if not cluster.running:
                cluster.stop()
                await_shared_database()
                logger.info("Starting the workers")
                cluster.start()
            time.sleep(0.5)
