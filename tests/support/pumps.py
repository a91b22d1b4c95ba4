"""Real pumps on threads of the test process, for tests that need work done but no server."""

import threading
import time
from uuid import uuid4

import pytest
import uvloop

from jobs import leases
from jobs.pump import Loop


class RunningPump:
    def __init__(self):
        self.pump = leases.take_seat(uuid4(), 1)
        self.loop = Loop(self.pump, seconds=600)
        self.events = uvloop.new_event_loop()
        self.task = self.events.create_task(self.loop.run())
        self.task.add_done_callback(lambda _: self.events.stop())
        self.thread = threading.Thread(target=self.events.run_forever)
        self.thread.start()

    def kill(self):
        """End it as a crash would: with its leases still held."""
        if self.thread.is_alive():
            self.events.call_soon_threadsafe(self.task.cancel)
            self.thread.join()


@pytest.fixture
def start_pump(transactional_db):
    started = []

    def start():
        started.append(RunningPump())
        return started[-1]

    yield start
    for pump in started:
        pump.kill()
        pump.events.close()


@pytest.fixture
def pump(start_pump):
    return start_pump()


def eventually(look, seconds=60):
    """The first truthy value that `look` gives."""
    deadline = time.monotonic() + seconds
    while not (value := look()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s"
        time.sleep(0.02)
    return value


def ended(job):
    eventually(lambda: job.refresh_from_db() or not job.active)
    return job
