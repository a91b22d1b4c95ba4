import socket
import subprocess
import sys

import psutil
import pytest
import yaml
from cryptography.fernet import Fernet

from tests.evalsite.test_backups import sql
from tests.evalsite.test_command import alive
from tests.support.deployment import entries, free_port
from tests.support.examples import ROOT
from tests.support.pumps import eventually


class Service:
    """A service of the compose file, outside a container: on loopback, and on a port that is free."""

    def __init__(self, name, deployment):
        self.port = str(free_port())
        self.definition = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"][name]
        self.host = deployment.host().launch(*self._local(self.definition["command"]))
        self.host.url = f"http://127.0.0.1:{self.port}"

    def _local(self, words):
        return [
            word.replace("8000", "8001").replace("8001", self.port).replace("0.0.0.0", "127.0.0.1") for word in words
        ]

    def healthy(self):
        command = [sys.executable, *self._local(self.definition["healthcheck"]["test"][2:])]
        return subprocess.run(command, env={}, capture_output=True, check=False).returncode == 0


@pytest.mark.slow
def test_processes_wait_for_the_database_outlive_its_restart_and_end_cleanly(deployment):
    deployment.postgres.stop()
    services = web, other, worker = [Service(name, deployment) for name in ("web", "web", "worker")]
    for service in services:
        service.host.printed("(Waiting for the database)")
        assert not service.healthy()
    deployment.postgres.start()  # so all three find it empty at once
    for service in services:
        eventually(service.healthy, 180)
        assert not any("errors" in entry for entry in entries(service.host))

    deployment.postgres.stop()
    assert web.host.get("/healthz/web").status_code == 503
    eventually(lambda: not worker.healthy(), 30)
    deployment.postgres.start()
    with web.host.api("After") as api:
        assert api.get("/datasets").json()["results"] == []
    eventually(worker.healthy, 120)

    workers = psutil.Process(worker.host.process.pid).children(recursive=True)
    assert worker.host.stop() == 0
    eventually(lambda: not any(map(alive, workers)), 10)
    eventually(lambda: web.host.get("/healthz").status_code == 503, 30)
    assert web.host.get("/healthz/web", headers={"Host": "balancer.internal"}).status_code == 200
    with socket.create_connection(("127.0.0.1", int(web.port))):  # an idle connection holds nothing up
        assert [web.host.stop(), other.host.stop()] == [0, 0]
    assert entries(worker.host)  # all JSON, though its processes crashed


@pytest.mark.slow
def test_a_killed_worker_leaves_nothing_and_strangers_to_the_database_say_why(deployment):
    web, killed, worker = deployment.web(), deployment.worker(), deployment.worker()
    web.listening()
    eventually(lambda: sql(deployment.folder, "SELECT count(DISTINCT cluster) FROM jobs_pump") == [2], 120)
    orphans = psutil.Process(killed.process.pid).children(recursive=True)
    killed.process.kill()
    eventually(lambda: not any(map(alive, orphans)), 10)

    key = Fernet.generate_key().decode()
    stranger = deployment.web(EVALSITE_ENCRYPTION_KEY=key)
    assert "does not have the EVALSITE_ENCRYPTION_KEY that" in stranger.refusal()
    assert key not in stranger.refusal()
    assert stranger.command("accept-secrets").returncode == 0
    assert stranger.command("sign-in-link").returncode == 0

    sql(deployment.folder, "INSERT INTO django_migrations (app, name, applied) VALUES ('jobs', '9999_later', now())")
    older = "older than its database, which has the migration jobs.9999_later"
    assert older in stranger.launch("web", "--port", "0").refusal()
    assert older in worker.refusal()
    reply = web.get("/healthz/web")
    assert (reply.status_code, older in reply.text) == (503, True)
