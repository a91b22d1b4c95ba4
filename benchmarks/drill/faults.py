"""The faults. Each returns once it has struck. Only descendants of the drill's own programs are ever signalled."""

import signal
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from random import Random

import psutil

from benchmarks.drill import provider
from benchmarks.drill.rig import Rig
from benchmarks.programs import Program, until

FREEZE_TRIES = 40
STILL_IN_TRANSACTION = """
    SELECT count(*) FROM pg_stat_activity WHERE application_name LIKE 'evalsite %' AND state = 'idle in transaction'
        AND backend_xid IS NOT NULL AND state_change < now() - interval '0.1 s'
"""
SILENT_PUMPS = "SELECT count(*) FROM jobs_pump WHERE seen_at < %s + interval '1 s'"


def kill_pump(rig: Rig, chance: Random) -> None:
    """The pump is the process of its worker that has the most threads."""
    _send(signal.SIGKILL, [max(_worker(rig, chance), key=psutil.Process.num_threads)])


def kill_worker(rig: Rig, chance: Random) -> None:
    _send(signal.SIGKILL, _worker(rig, chance))


def kill_web(rig: Rig, chance: Random) -> None:
    _send(signal.SIGKILL, _part(rig.site.server, "web"))


def kill_server(rig: Rig, chance: Random) -> None:
    """The supervisor, its database, its web process and its worker."""
    server = rig.site.server
    _send(signal.SIGKILL, [server.process, *server.process.children(recursive=True)])
    server.restart()


def freeze_worker(rig: Rig, chance: Random) -> None:
    """If it can, while that holds locks. The other worker must take over, and store work, before it wakes."""
    worker = _worker(rig, chance)
    try:
        for _ in range(FREEZE_TRIES):
            _send(signal.SIGCONT, worker)
            time.sleep(chance.uniform(0.01, 0.1))
            _send(signal.SIGSTOP, worker)
            time.sleep(0.1)
            if rig.value(STILL_IN_TRANSACTION):
                break
        frozen_at = rig.value("SELECT now()")
        until(lambda: not rig.value(SILENT_PUMPS, frozen_at), "the frozen worker's lease is taken from it")
        await_progress(rig)
    finally:
        _send(signal.SIGCONT, worker)


def stop_database(number: signal.Signals, rig: Rig, chance: Random) -> None:
    """`evalsite serve` starts it again. Killed, it leaves its other processes behind."""
    started = "SELECT pg_postmaster_start_time()"
    before = rig.value(started)
    _send(number, _part(rig.site.server, "postgres")[:1])
    until(lambda: rig.value(started) > before, "PostgreSQL has restarted")


def spoil_replies(mischief: provider.Mischief, most: int, rig: Rig, chance: Random) -> None:
    rig.provider.planned += [mischief] * chance.randint(most // 2, most)
    until(lambda: not rig.provider.planned, "the provider has been called")


def await_progress(rig: Rig) -> None:
    """Until another of a model's answers has been stored."""
    answers = """
        SELECT sum(done) FROM jobs_job JOIN experiments_revision AS revision ON job_id = jobs_job.id
        JOIN experiments_experiment AS experiment ON experiment.id = experiment_id WHERE type = 'llm'
    """
    before = rig.value(answers)
    until(lambda: rig.value(answers) != before, "runs go on")


FAULTS: dict[str, Callable[[Rig, Random], None]] = {
    "kill a pump": kill_pump,
    "kill a worker": kill_worker,
    "kill the web process": kill_web,
    "kill the whole server": kill_server,
    "freeze a worker": freeze_worker,
    "restart PostgreSQL": partial(stop_database, signal.SIGINT),
    "stop PostgreSQL immediately": partial(stop_database, signal.SIGQUIT),
    "kill PostgreSQL": partial(stop_database, signal.SIGKILL),
    "provider hangs": partial(spoil_replies, provider.hang, 6),
    "provider trickles": partial(spoil_replies, provider.trickle, 6),
    "provider resets": partial(spoil_replies, provider.reset, 20),
    "provider sends broken bodies": partial(spoil_replies, provider.broken, 14),
    "provider sends endless bodies": partial(spoil_replies, provider.endless, 2),
}


def schedule(count: int, chance: Random) -> list[str]:
    """Every kind comes once, in a shuffled order, before any comes again."""
    rounds = -(-count // len(FAULTS))
    return [name for _ in range(rounds) for name in chance.sample(list(FAULTS), len(FAULTS))][:count]


def _worker(rig: Rig, chance: Random) -> list[psutil.Process]:
    rig.await_pumps()
    return _part(chance.choice(rig.hosts), "worker")


def _part(host: Program, word: str) -> list[psutil.Process]:
    return until(lambda: host.part(word), f"there is a {word} process")


def _send(number: signal.Signals, processes: Iterable[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.NoSuchProcess):  # psutil also refuses an id that has passed to another process
            process.send_signal(number)
