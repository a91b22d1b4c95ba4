"""`evalsite worker`: one cluster of workers, started afresh whenever it ends, once the database is there."""

import logging
import socket
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import BaseServer
from typing import cast
from uuid import uuid4

from django.db import Error, connection

from evalsite.server import instance
from evalsite.server.children import Child, ignore_signals, until_stopped
from evalsite.server.database import await_shared_database
from jobs.models import Pump

ROUND_SECONDS = 2

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self) -> None:
        self.cluster = Child()
        self.name = uuid4()
        self.working = False

    def run(self, health: socket.socket | None) -> None:
        if health:
            threading.Thread(target=self._answer, args=[health], daemon=True).start()
        with until_stopped() as stack:
            stack.callback(lambda: self.cluster.stop())
            stack.callback(ignore_signals)
            while True:
                if not self.cluster.running:
                    self._restart()
                self.working = self._look()
                time.sleep(ROUND_SECONDS)

    def _restart(self) -> None:
        self.working = False
        self.cluster.stop()
        await_shared_database()
        logger.info("Starting the workers")
        self.name = uuid4()
        self.cluster = Child("worker", "--cluster", str(self.name))
        self.cluster.start()

    def _look(self) -> bool:
        try:
            instance.require_same_version()  # old code must not write to tables that have changed
            return Pump.objects.working().filter(cluster=self.name).exists()
        except Error:
            connection.close()
            return False

    def _answer(self, listener: socket.socket) -> None:
        worker = self

        class Health(BaseHTTPRequestHandler):
            timeout = 2

            def do_GET(self) -> None:
                self.send_response(200 if worker.working else 503)
                self.end_headers()

            def log_message(self, format: str, *args: object) -> None:
                """Checks are not news."""

        while True:
            with suppress(OSError):
                caller, address = listener.accept()
                with caller:
                    Health(caller, address, cast(BaseServer, None))
